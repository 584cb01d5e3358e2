package protocol

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

func a2a(stream bool) dialect {
	method := map[bool]string{false: "SendMessage", true: "SendStreamingMessage"}[stream]
	d := a2aCall(method, object{"message": object{"role": "ROLE_USER", "parts": []any{object{"text": "{{prompt}}"}}}})
	d.Headers = map[string]string{"A2A-Version": "1.0"}
	return d
}

func a2aLegacy(stream bool) dialect {
	method := map[bool]string{false: "message/send", true: "message/stream"}[stream]
	return a2aCall(method, object{
		"message":       object{"kind": "message", "role": "user", "parts": []any{object{"kind": "text", "text": "{{prompt}}"}}},
		"configuration": object{"blocking": true, "acceptedOutputModes": []any{"text/plain", "application/json"}},
	})
}

func a2aCall(method string, params object) dialect {
	// A fresh messageId, since an agent may drop one that it has seen.
	overlay(params, object{"message": object{"messageId": "{{uuid}}", "contextId": "{{session}}"}})
	return dialect{Spec: Spec{Body: object{"jsonrpc": "2.0", "id": "{{uuid}}", "method": method, "params": params}}, read: readA2A, ends: true}
}

// readA2A reads both versions: 1.0 wraps what 0.3 gives bare.
func readA2A(r *reading, e event) error {
	if problem := e.Get("error"); truthy(problem) {
		if code := problem.Get("code").Int(); code == -32601 || code == -32009 {
			return fmt.Errorf("%w: %s; try the other version, a2a or a2a-0.3", ErrShape, excerpt(problem.Get("message").Str))
		}
		return failure(problem)
	}
	result := e.Get("result")
	if inner := result.Get("[task,message,statusUpdate,artifactUpdate].0"); inner.IsObject() {
		result = inner
	}
	if parts := result.Get("parts"); parts.Exists() {
		r.next()
		r.add(a2aText(parts))
		r.done = !r.task
		return nil
	}
	if artifact := result.Get("artifact"); artifact.Exists() {
		switch id, text := artifact.Get("artifactId").Str, a2aText(artifact.Get("parts")); {
		case result.Get("append").Bool():
			r.add(text)
		case id != "" && id == r.id: // it replaces what was sent under that id
			r.set(text)
		default:
			r.next()
			r.id = id
			r.add(text)
		}
	}
	if result.Get("status.state").Exists() {
		return readA2AStatus(r, result)
	}
	return nil
}

// readA2AStatus reads a task, or an update of its status.
func readA2AStatus(r *reading, task gjson.Result) error {
	r.found, r.task = true, true
	state := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(task.Get("status.state").Str, "TASK_STATE_")), "_", "-")
	said := a2aText(task.Get("status.message.parts"))
	switch state {
	case "completed", "input-required":
		r.done = true
		if r.next(); r.silent() {
			for _, artifact := range task.Get("artifacts").Array() {
				r.add(a2aText(artifact.Get("parts")))
				r.next()
			}
		}
		if !strings.Contains(strings.Join(r.said, "\n"), said) {
			r.add(said)
		}
	case "failed", "rejected", "canceled", "auth-required":
		return unfinished(state, said)
	default:
		if !r.streamed {
			return unfinished(state, "it did not wait; set agent.protocol.stream to true")
		}
		r.output(said) // progress, which is no part of the answer
	}
	return nil
}

func a2aText(parts gjson.Result) string {
	var text strings.Builder
	for _, part := range parts.Array() {
		text.WriteString(part.Get("text").Str + part.Get("data").Raw)
	}
	return text.String()
}
