package scenarios

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/setting"
)

// Secrets gives the credentials that a run of the scenario starts with: those
// written in it, and those in the environment that its agent inherits.
func (s *Scenario) Secrets() *setting.Secrets {
	secrets := &setting.Secrets{}
	s.withoutCredentials(secrets.Add)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		conceal(name, value, secrets.Add)
	}
	return secrets
}

// withoutCredentials gives the scenario as JSON, and hands found each value
// that it took out. It looks only where settings reach a real service; a mock's
// reply or a prompt may well hold a field named token that is none.
func (s *Scenario) withoutCredentials(found func(string)) json.RawMessage {
	whole, _ := json.Marshal(s) // every setting has a form in JSON
	var out []byte
	copied := 0
	var walk func(name string, v gjson.Result, outward bool)
	walk = func(name string, v gjson.Result, outward bool) {
		if v.Type == gjson.String && outward {
			if safe := conceal(name, v.Str, found); safe != v.Str {
				quoted, _ := json.Marshal(safe)
				out, copied = append(append(out, whole[copied:v.Index]...), quoted...), v.Index+len(v.Raw)
			}
		}
		if v.Type == gjson.JSON {
			for key, value := range v.ForEach {
				walk(key.Str, value, outward || key.Str == "agent" || key.Str == "upstream" || key.Str == "headers")
			}
		}
	}
	walk("", gjson.ParseBytes(whole), false)
	return append(out, whole[copied:]...)
}

// Where credentials sit inside longer text. The groups are a name, if there is
// one, and the value.
var hideouts = []string{
	`()://[^/:@\s]*:([^/@\s]+)@`,                                                        // user:password@host
	`()://([\w.~%-]{16,}):?@`,                                                           // token@host
	`()\bcurl\b[^|;&]* (?:-u|--user) +["']?[^\s:"']+:([^\s"']+)`,                        // curl's user:password
	`()://hooks\.slack\.com/services/([\w/]+)`,                                          // a URL that is its own key
	`([A-Za-z][\w-]*)=(?:"([^"]+)"|'([^']+)'|([^\s&"';]+))`,                             // NAME=value, in a command or a query
	`(?:^|\s)--([A-Za-z][\w-]*) +(?:"([^"]+)"|'([^']+)'|([^\s"'-]\S*))`,                 // --name value
	`([A-Za-z][\w-]*)"?: *"?(?:(?i:bearer|basic|token) +)?([^\s"',{}][^\s"',}]*)`,       // a header in a command, or JSON in a body
	`()\bBearer +([\w.~+/=-]{8,})`,                                                      // under any name
	`()\b((?:sk|pk|rk)[-_][\w-]{20,}|(?:gh[pousr]|gsk|hf)_\w{20,}|xox[a-z]-[\w-]{10,})`, // keys that show what they are
}

var compiledHideouts = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range hideouts {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

// conceal gives a setting's value with ${NAME} in place of each credential.
func conceal(name, text string, found func(string)) string {
	hide := func(name, value string) string {
		if strings.Contains(value, "${") || strings.HasPrefix(value, "$") && strings.ToUpper(value) == value {
			if expanded, err := setting.Expand(value); err == nil {
				found(expanded)
			}
			return value
		}
		found(value)
		return "${" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(name)) + "}"
	}
	if isSwitch := len(text) < 6 && json.Valid([]byte(strings.ToLower(text))); setting.IsCredential(name) && text != "" && !isSwitch {
		return hide(name, text)
	}
	for _, hideout := range compiledHideouts() {
		for _, m := range slices.Backward(hideout.FindAllStringSubmatchIndex(text, -1)) {
			label := text[m[2]:m[3]]
			if label != "" && !setting.IsCredential(label) && label != "key" {
				continue
			}
			for g := 4; g < len(m); g += 2 {
				if m[g] >= 0 {
					text = text[:m[g]] + hide(cmp.Or(label, name+"_secret"), text[m[g]:m[g+1]]) + text[m[g+1]:]
				}
			}
		}
	}
	return text
}
