package protocol

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/badday/badday/setting"
)

// A Spec is `agent.protocol`. The zero value is the default protocol.
type Spec struct {
	Preset  string            `json:"preset,omitzero" jsonschema:"default, command, openai-chat, openai-responses, a2a, a2a-0.3, ag-ui or langgraph"`
	Stream  bool              `json:"stream,omitzero" jsonschema:"ask for a streamed answer"`
	Method  string            `json:"method,omitzero" jsonschema:"the HTTP method; POST by default"`
	Headers map[string]string `json:"headers,omitzero" jsonschema:"more headers; write a credential as ${NAME}"`
	Body    any               `json:"body,omitzero" jsonschema:"the request's body, with {{prompt}} in it; laid over a named preset's own"`

	Answer    string `json:"answer,omitzero" jsonschema:"path to the answer in the reply or in each event; a lone dot takes all of it"`
	Escalated string `json:"escalated,omitzero" jsonschema:"path to a flag that says a human was called"`
	Error     string `json:"error,omitzero" jsonschema:"path to a value that marks a failure"`
	Event     string `json:"event,omitzero" jsonschema:"only events of this name or type hold the answer"`
	Done      string `json:"done,omitzero" jsonschema:"name, type or data of the event without which a stream is torn"`
	Whole     bool   `json:"whole,omitzero" jsonschema:"each event holds the whole answer so far, not the next piece"`
}

// A dialect is a Spec with what a preset needs beyond one.
type dialect struct {
	Spec
	endpoint func(path string) string    // completes the path of agent.url; may be nil
	read     func(*reading, event) error // takes each event, or a plain reply as one
	ends     bool                        // a whole stream has a last event, at which read sets done
	list     string                      // the hole for "{{messages}}", if not messageList
}

// presets is the registry.
func presets() map[string]func(stream bool) dialect {
	return map[string]func(bool) dialect{
		"default":          plain,
		"command":          plain,
		"openai-chat":      openAIChat,
		"openai-responses": openAIResponses,
		"a2a":              a2a,
		"a2a-0.3":          a2aLegacy,
		"ag-ui":            agUI,
		"langgraph":        langGraph,
	}
}

type object = map[string]any

func plain(bool) dialect { return dialect{Spec: Spec{Body: object{"message": "{{prompt}}"}}} }

// Shorthand lets a preset's name stand for the whole.
func (Spec) Shorthand() string { return "preset" }

// PerSession reports whether agent.command is run for each message, with no URL.
func (s Spec) PerSession() bool { return s.Preset == "command" }

// Validate reports the first wrong setting.
func (s Spec) Validate() error {
	name := cmp.Or(s.Preset, "default")
	if err := setting.OneOf("preset", "protocol", name, slices.Collect(maps.Keys(presets()))); err != nil {
		return err
	}
	if s.PerSession() && (s.Method != "" || s.Headers != nil || s.Body != nil || s.Stream) {
		return setting.Errorf("preset", "a command has no method, headers, body or stream; remove them")
	}
	if err := setting.OneOf("method", "method", s.dialect().Method, []string{"POST", "PUT", "PATCH", "GET"}); err != nil {
		return err
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return setting.Errorf("headers", "%q cannot name a header; use letters, digits and dashes", name)
		}
		if _, err := parse(value, inHeader); err != nil {
			return setting.Errorf("headers."+name, "%w", err)
		}
	}
	if presets()[name](false).read != nil && (s.Event+s.Done+s.Error != "" || s.Whole) {
		return setting.Errorf("preset", "%s finds its own events and errors; remove event, done, whole and error", s.Preset)
	}
	if _, _, err := s.dialect().body(); err != nil {
		return setting.Errorf("body", "%w", err)
	}
	return nil
}

// dialect lays the user's settings over the preset's.
func (s Spec) dialect() dialect {
	d := presets()[cmp.Or(s.Preset, "default")](s.Stream)
	preset := d.Spec
	d.Spec = s
	d.Method = cmp.Or(strings.ToUpper(s.Method), "POST")
	d.Stream = s.Stream || preset.Stream
	d.Headers = map[string]string{}
	for _, headers := range []map[string]string{preset.Headers, s.Headers} {
		for name, value := range headers {
			d.Headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	if d.read != nil || s.Body == nil && d.Method != "GET" { // the default's body is replaced, not added to
		d.Body = overlay(preset.Body, s.Body)
	}
	if d.read == nil {
		d.read, d.ends = s.byPaths(), s.Done != ""
	} else if s.Answer != "" || s.Escalated != "" {
		d.read = s.after(d.read)
	}
	return d
}

// overlay merges objects, key by key; any other value replaces what was there.
func overlay(base, over any) any {
	under, wasObject := base.(object)
	top, isObject := over.(object)
	if over == nil {
		return base
	}
	if !wasObject || !isObject {
		return over
	}
	for key, value := range top {
		under[key] = overlay(under[key], value)
	}
	return under
}
