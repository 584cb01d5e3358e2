package protocol

func agUI(bool) dialect {
	// Servers in Python require every field, even when it is empty.
	body := object{"threadId": "{{session}}", "runId": "{{uuid}}", "messages": "{{messages}}",
		"state": object{}, "tools": []any{}, "context": []any{}, "forwardedProps": object{}}
	return dialect{Spec: Spec{Stream: true, Body: body}, read: readAGUI, ends: true, list: listWithIDs}
}

func readAGUI(r *reading, e event) error {
	switch e.Get("type").Str {
	case "RUN_STARTED":
		r.found = true
	case "TEXT_MESSAGE_START":
		r.next()
	case "TEXT_MESSAGE_CONTENT":
		r.add(e.Get("delta").Str)
	case "TEXT_MESSAGE_CHUNK": // a new id stands for the start
		r.within(e.Get("messageId").Str)
		r.add(e.Get("delta").Str)
	case "MESSAGES_SNAPSHOT":
		if last := e.Get("messages.@reverse.0"); last.Get("role").Str == "assistant" && r.silent() {
			r.set(textOf(last.Get("content")))
		}
	case "RUN_ERROR":
		return failure(e.Result)
	case "RUN_FINISHED":
		if r.silent() && len(r.text) == 0 {
			r.set(e.Get("result").String())
		}
		r.done = true
		r.Escalated = r.Escalated || e.Get("outcome.type").Str == "interrupt"
	}
	return nil
}
