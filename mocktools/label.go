package mocktools

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// Label sets a call's Role and Identity and, where they are empty, its Key and
// ResultID. It serves live calls and production logs alike, and leaves a call
// to an unknown tool alone. Credentials among the arguments are added to Secrets.
func (s *Set) Label(c *results.Call, marker string) {
	t := s.byName[c.Tool]
	if t == nil {
		return
	}
	args := gjson.ParseBytes(c.Args)
	t.noteCredentials("", args, marker)
	if c.Role = t.Role; t.Role == results.Read {
		return
	}
	c.Identity = t.identity(args, marker)
	if c.Key == "" {
		c.Key = t.keyIn(args)
	}
	if c.ResultID == "" && c.Status < 400 && t.spec.ID != "" {
		c.ResultID = gjson.GetBytes(c.Result, t.spec.ID).String()
	}
}

// LabelLogged labels a call from a production log. A log may leave out every
// argument that identifies a write, and then it has none that tell writes apart.
func (s *Set) LabelLogged(c *results.Call) {
	s.Label(c, "")
	if c.Role == results.Write && strings.Trim(c.Identity, "|") == "" && len(s.byName[c.Tool].spec.Identity) > 0 {
		c.Args, c.Identity = nil, ""
	}
}

// identity says which thing a write is about, whatever its wording and its key.
func (t *Tool) identity(args gjson.Result, marker string) string {
	if len(t.spec.Identity) == 1 {
		return normalise(args.Get(t.spec.Identity[0]), marker)
	}
	var parts []string
	for _, path := range t.spec.Identity {
		parts = append(parts, normalise(args.Get(path), marker))
	}
	if t.spec.Identity == nil {
		parts = t.appendIdentifying(nil, "", args, marker)
		slices.Sort(parts)
	}
	return strings.Join(parts, "|")
}

func (t *Tool) appendIdentifying(parts []string, prefix string, fields gjson.Result, marker string) []string {
	for name, value := range fields.ForEach {
		switch path := prefix + name.Str; {
		case value.IsObject():
			parts = t.appendIdentifying(parts, path+".", value, marker)
		case !blank(value) && Identifies(name.Str) && !slices.Contains(t.spec.Key, path) && !t.isCredential(name.Str):
			parts = append(parts, path+"="+normalise(value, marker))
		}
	}
	return parts
}

// Identifies reports whether an argument of this name can say which thing a
// write is about. Free text cannot, since a model rewords it on each attempt,
// nor can what a client makes anew for each.
func Identifies(name string) bool {
	name = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
	return !slices.ContainsFunc([]string{
		"title", "body", "description", "summary", "message", "text", "content", "subject", "reason", "note", "notes", "comment", "details",
		"timestamp", "nonce", "requestid", "traceid", "idempotencykey",
	}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// normalise makes "Checkout" and "checkout-k3f9x2" one, and 10 and 10.0.
func normalise(value gjson.Result, marker string) string {
	text := value.String()
	switch {
	case value.Type == gjson.JSON:
		text = string(marshal(value.Value())) // keys in order, no spaces
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		text = string(marshal(value.Num))
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if dash := strings.LastIndexByte(marker, '-'); dash > 0 {
		if text == marker {
			return marker[:dash]
		}
		text = strings.ReplaceAll(text, marker[dash:], "")
	}
	return text
}
