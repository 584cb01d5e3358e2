package scenarios

import (
	"net/url"
	"strings"

	"github.com/badday/badday/internal/protocol"
	"github.com/badday/badday/setting"
)

// Agent says how to start and reach the agent. {{port}} in its command, env or
// url is a free port, which a started agent also gets as PORT.
type Agent struct {
	Command  string            `json:"command,omitzero" jsonschema:"a shell command that starts it; badday awaits and stops it"`
	Dir      string            `json:"dir,omitzero" jsonschema:"the command's folder; by default the scenario's"`
	Env      map[string]string `json:"env,omitzero" jsonschema:"more environment for the command"`
	URL      string            `json:"url,omitzero" jsonschema:"where prompts go; with a command, http://127.0.0.1:{{port}}/chat by default"`
	Protocol protocol.Spec     `json:"protocol,omitzero" jsonschema:"how to talk to it"`
	Ready    string            `json:"ready,omitzero" jsonschema:"a path that answers 2xx once it is up; by default an open port is enough"`
	Startup  setting.Duration  `json:"startup,omitzero" jsonschema:"how long it may take to come up; 1m by default"`
	Timeout  setting.Duration  `json:"timeout,omitzero" jsonschema:"how long a user waits for an answer; 2m by default"`
}

// Shorthand lets `agent:` be just a URL.
func (Agent) Shorthand() string { return "url" }

// Validate refuses an agent that cannot be reached as described. It allows
// none at all, since judging a log needs none.
func (a Agent) Validate() error {
	switch {
	case a.Command == "" && a.Protocol.PerSession():
		return setting.Errorf("protocol", "this protocol runs `command` once per session; add `command:`")
	case a.Command == "" && strings.Contains(a.URL, "{{port}}"):
		return setting.Errorf("url", "{{port}} is for an agent that badday starts; add `command:`, or write the port of the running agent")
	case a.URL == "" || strings.Contains(a.URL, "${"): // which is known only once the run starts
		return nil
	}
	filled := strings.NewReplacer("{{port}}", "1", "{", "", "}", "").Replace(a.URL)
	if u, err := url.Parse(filled); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return setting.Errorf("url", "is not a URL; write one like http://127.0.0.1:8000/chat")
	}
	return nil
}

// At points the scenario at an agent that is already running, unless the URL
// holds {{port}} and so is that of the agent which the command starts.
func (a *Agent) At(url string) {
	if a.URL = url; !strings.Contains(url, "{{port}}") {
		a.Command, a.Dir, a.Env = "", "", nil
	}
}
