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
		r.parts(parts)
		r.done = !r.task
		return nil
	}
	if artifact := result.Get("artifact"); artifact.Exists() {
		if !result.Get("append").Bool() {
			r.next()
		}
		r.parts(artifact.Get("parts"))
	}
	state := result.Get("status.state")
	if !state.Exists() {
		return nil
	}
	r.found, r.task = true, true
	said := result.Get("status.message.parts")
	switch state := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(state.Str, "TASK_STATE_")), "_", "-"); state {
	case "completed", "input-required":
		r.done = true
		if len(r.text) == 0 {
			for _, artifact := range result.Get("artifacts").Array() {
				r.next()
				r.parts(artifact.Get("parts"))
			}
		}
		if text := textOf(said); said.Exists() && (text == "" || !strings.Contains(string(r.text), text)) {
			r.next()
			r.parts(said)
		}
	case "failed", "rejected", "canceled", "auth-required":
		return unfinished(state, textOf(said))
	default:
		if !r.streamed {
			return unfinished(state, "it did not wait; set agent.protocol.stream to true")
		}
		r.output(textOf(said)) // progress, which is no part of the answer
	}
	return nil
}

func (r *reading) parts(parts gjson.Result) {
	r.found = true
	for _, part := range parts.Array() {
		r.add(part.Get("text").Str + part.Get("data").Raw)
	}
}

func unfinished(state, why string) error {
	return fmt.Errorf("the agent left the job %s: %s", excerpt(state), excerpt(why))
}
