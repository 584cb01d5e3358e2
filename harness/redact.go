package harness

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// prepare makes an event fit to be kept: bounded in size and without
// credentials. It runs before both the log and the judge, so they see the same.
func (s *Stage) prepare(e *results.Event) {
	text := func(v *string) {
		if *v != "" {
			*v = strings.ToValidUTF8(s.secrets.RedactText(*v), "\uFFFD")
		}
	}
	switch {
	case e.Call != nil:
		c := e.Call
		c.Args, c.Result = s.redactJSON(c.Args), s.redactJSON(c.Result)
		text(&c.Key)
		text(&c.Error)
		text(&c.Identity)
		if c.Problem == results.UnknownTool { // checks know the others by name, whatever a password is
			text(&c.Tool)
		}
		if len(c.Args) > limits.LoggedPayload {
			c.Args = shorten(c.Args)
		}
	case e.Turn != nil:
		text(&e.Turn.Prompt)
		text(&e.Turn.Answer)
		text(&e.Turn.Error)
	case e.End != nil:
		text(&e.End.Stopped)
	default:
		text(&e.Trouble)
		text(&e.Doubt)
	}
	if s.options.OnEvent != nil {
		s.options.OnEvent(e)
	}
}

// redactJSON gives valid JSON without credentials, or nil.
func (s *Stage) redactJSON(raw json.RawMessage) json.RawMessage {
	if raw = s.secrets.Redact(raw); !gjson.ValidBytes(raw) {
		return nil
	}
	return raw
}

// shorten cuts each long argument to its start and a hash of the whole, which
// still tells equal calls from different ones.
func shorten(args json.RawMessage) json.RawMessage {
	const kept = 1024
	short := map[string]any{}
	for key, value := range gjson.ParseBytes(args).ForEach {
		if text := value.String(); len(text) > kept {
			short[key.Str] = fmt.Sprintf("%s... (%d bytes, %08x)", text[:kept], len(text), crc32.ChecksumIEEE([]byte(text)))
		} else {
			short[key.Str] = json.RawMessage(value.Raw)
		}
	}
	raw, _ := json.Marshal(short)
	return raw
}
