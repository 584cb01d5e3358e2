package mocktools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Label sets a call's Role and Identity and, where they are empty, its Key and
// ResultID. It serves live calls and production logs alike, and leaves a call
// to an unknown tool alone. Credentials among the arguments are added to Secrets.
func (s *Set) Label(c *results.Call, marker string) {
	t := s.byName[c.Tool]
	if t == nil {
		return
	}
	s.Secrets.AddJSON(c.Args, t.isCredential, marker) // a model may put the marker in any argument
	if c.Role = t.Role; t.Role == results.Read {
		return
	}
	args := loose.Parse(c.Args)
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
	if t := s.byName[c.Tool]; t != nil && t.Role == results.Write && len(t.spec.Identity) > 0 && strings.Trim(c.Identity, "|") == "" {
		c.Args, c.Identity = nil, ""
	}
}

// isCredential is asked about each string of each call, so it knows the declared arguments by heart.
func (t *Tool) isCredential(name string) bool {
	return !t.arguments.property(name).harmless && setting.IsCredential(name) && !slices.Contains(t.spec.Key, name)
}

// longestIdentity is what the log keeps in full. A longer one is known by its hash.
const longestIdentity = 1024

// identity says which thing a write is about, whatever its wording and its key.
func (t *Tool) identity(args gjson.Result, marker string) string {
	parts := make([]string, 0, 4)
	for _, path := range t.spec.Identity {
		part := normalise(args.Get(path), marker)
		if part != "" && t.isCredential(path) { // redacted, all of its values would be one
			part = hash(part)
		}
		parts = append(parts, part)
	}
	if t.spec.Identity == nil {
		parts = t.identifying("", args, marker, nil)
		slices.Sort(parts)
	}
	whole := strings.Join(parts, "|")
	if len(whole) > longestIdentity {
		return hash(whole)
	}
	return strings.Clone(whole)
}

func hash(text string) string { return fmt.Sprintf("#%016x", xxhash.Sum64String(text)) }

// identifying adds "path=value" for each argument, at any depth, that the default identity holds.
func (t *Tool) identifying(prefix string, container gjson.Result, marker string, parts []string) []string {
	for name, value := range container.All() {
		switch path := prefix + name.String(); {
		case !value.IsObject() && !Identifies(name.Str), slices.Contains(t.spec.Key, path):
		case value.Type == gjson.JSON:
			parts = t.identifying(path+".", value, marker, parts)
		case value.String() != "":
			parts = append(parts, path+"="+normalise(value, marker))
		}
	}
	return parts
}

// incidental ends the names of free text, which a model rewords on each attempt,
// and of what a client makes anew for each.
var incidental = []string{
	"title", "body", "description", "summary", "message", "text", "content", "subject", "reason", "note", "notes", "comment", "details",
	"timestamp", "nonce", "requestid", "traceid", "idempotencykey",
}

// Identifies reports whether an argument of this name can say which thing a write is about.
func Identifies(name string) bool {
	bare := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
	return !setting.IsCredential(name) && !slices.ContainsFunc(incidental, func(suffix string) bool { return strings.HasSuffix(bare, suffix) })
}

// normalise makes "Checkout" and "checkout-k3f9x2" one.
func normalise(value gjson.Result, marker string) string {
	text := strings.ToLower(strings.TrimSpace(canonical(value)))
	if dash := strings.LastIndexByte(marker, '-'); dash > 0 {
		return strings.ReplaceAll(text, marker[dash:], "")
	}
	return text
}

// canonical gives equal values the same text: 10 and 10.0, and objects in any order.
func canonical(value gjson.Result) string {
	switch {
	case value.Type == gjson.JSON:
		return string(marshal(value.Value()))
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		return strconv.FormatFloat(value.Num, 'f', -1, 64)
	}
	return value.String()
}
