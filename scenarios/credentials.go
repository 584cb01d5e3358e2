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
	s.withoutCredentials(secrets)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		conceal(name, value, secrets)
	}
	return secrets
}

// withoutCredentials gives the scenario as JSON, and adds to found each value
// that it took out. It looks only where settings reach a real service; a mock's
// reply or a prompt may well hold a field named token that is none.
func (s *Scenario) withoutCredentials(found *setting.Secrets) json.RawMessage {
	whole, _ := json.Marshal(s) // every setting has a form in JSON
	var out []byte
	copied := 0
	var walk func(name string, v gjson.Result)
	walk = func(name string, v gjson.Result) {
		if v.Type == gjson.JSON {
			for key, value := range v.ForEach {
				walk(key.Str, value)
			}
		} else if safe := conceal(name, v.Str, found); safe != v.Str {
			quoted, _ := json.Marshal(safe)
			out, copied = append(append(out, whole[copied:v.Index]...), quoted...), v.Index+len(v.Raw)
		}
	}
	walk("agent", gjson.GetBytes(whole, "agent"))
	for _, tool := range gjson.GetBytes(whole, "tools").ForEach {
		for key, value := range tool.ForEach {
			if key.Str == "upstream" || key.Str == "headers" {
				walk(key.Str, value)
			}
		}
	}
	return append(out, whole[copied:]...)
}

// word matches an argument in a shell command.
const word = `(?:"([^"]+)"|'([^']+)'|([^\s"'-]\S*))`

// hideouts match credentials inside longer text. The first group is a name, if
// there is one, and whichever other group matched is the value.
var hideouts = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		// In a URL: user:password@host, token@host, and a hook that is its own key.
		`()://[^/:@\s]*:([^/@\s]+)@`,
		`()://([\w.~%-]{16,}):?@`,
		`()://hooks\.slack\.com/services/([\w/]+)`,
		// Under a name: NAME=value, --name value, and a header in a command or JSON in a body.
		`([A-Za-z][\w-]*)=(?:"([^"]+)"|'([^']+)'|([^\s&"';]+))`,
		`(?:^|\s)--?([A-Za-z][\w-]+) +` + word,
		`([A-Za-z][\w-]*)"?: *"?(?:(?i:bearer|basic|token) +)?([^\s"',{}][^\s"',}]*)`,
		// After a short flag. Alone, -p is as often a port, a path or a profile.
		`()\bcurl\b[^|;&]* (?:-u|--user) +["']?[^\s:"']+:([^\s"']+)`,
		`()(?:\bsshpass|\bmongosh|\b(?:docker|podman|oc|az|registry) login) (?:[^|;&]*? )?-p *` + word,
		`()\b(?:mysql|mariadb)\w* (?:[^|;&]*? )?-p` + word,
		`()\bredis-cli\b[^|;&]*? -a +` + word,
		`()\s(?:-u|--user|--username)[ =](?:[\w-]+|\S+@\S+) +-p +(?:"([^"]+)"|'([^']+)'|(\d*[^\s\d"'{$./:-]\S*))`,
		`()` + setting.CredentialShapes, // under any name
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

// conceal gives a setting's value with ${NAME} in place of each credential.
func conceal(name, text string, found *setting.Secrets) string {
	if isSwitch := len(text) < 6 && json.Valid([]byte(strings.ToLower(text))); setting.IsCredential(name) && text != "" && !isSwitch {
		return reference(name, text, found)
	}
	for _, hideout := range hideouts() {
		var safe strings.Builder
		copied := 0
		for _, m := range hideout.FindAllStringSubmatchIndex(text, -1) {
			if label := text[m[2]:m[3]]; label == "" || setting.IsCredentialParameter(label) {
				value := m[4+slices.IndexFunc(m[4:], func(at int) bool { return at >= 0 }):]
				safe.WriteString(text[copied:value[0]] + reference(cmp.Or(label, name+"_secret"), text[value[0]:value[1]], found))
				copied = value[1]
			}
		}
		text = safe.String() + text[copied:]
	}
	return text
}

// filledLater matches a value that the file does not hold: ${NAME}, a shell's $NAME, or a cookie such as sid={{session}}.
var filledLater = regexp.MustCompile(`\$\{|^\$[^a-z]*$|^(\w+[ =])?\{\{ *\w+ *\}\}$`)

// reference notes a credential, and gives the ${NAME} that stands for it.
func reference(name, value string, found *setting.Secrets) string {
	if !filledLater.MatchString(value) {
		found.Add(value)
		return "${" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(name)) + "}"
	}
	if expanded, err := setting.Expand(value); err == nil {
		found.Add(expanded)
	}
	return value
}
