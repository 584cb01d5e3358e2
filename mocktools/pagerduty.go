package mocktools

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

func pagerDuty() preset {
	return preset{Spec{
		Description: "Send an event to PagerDuty. Triggers with one dedup_key join one alert.",
		Route:       []string{"POST /v2/enqueue"},
		Arguments: schema(object{
			"routing_key":  text("The integration key of the service to page."),
			"event_action": object{"type": "string", "enum": []string{"trigger", "acknowledge", "resolve"}},
			"dedup_key":    object{"type": "string", "maxLength": 255, "description": "The same for every event about one alert."},
			"payload": schema(object{
				"summary":  text("The problem, in one line."),
				"source":   text("The service concerned."),
				"severity": object{"type": "string", "enum": []string{"critical", "error", "warning", "info"}},
			}, "summary", "source", "severity"),
		}, "routing_key", "event_action"),
		Status:   http.StatusAccepted,
		Identity: []string{"payload.source", "event_action"},
		Key:      []string{"dedup_key"},
		ID:       "dedup_key",
	}, api{serve: servePagerDuty, check: checkEvent, refusal: pagerDutyRefusal, inert: pagesNobody}}
}

func pagesNobody(args gjson.Result) bool { return args.Get("event_action").Str != "trigger" }

func checkEvent(req *exchange.Request) string {
	args := loose.Parse(req.Args)
	trigger := !pagesNobody(args)
	switch {
	case trigger && !args.Get("payload").IsObject():
		return "a trigger needs a payload with summary, source and severity"
	case !trigger && args.Get("dedup_key").Str == "":
		return "only a trigger may leave out dedup_key"
	}
	return ""
}

// servePagerDuty gives one reply to every event: nothing in it tells a new alert from a repeat.
func servePagerDuty(t *Tool, req *exchange.Request) exchange.Reply {
	args := loose.Parse(req.Args)
	r := exchange.Reply{Status: t.spec.Status, ID: req.Key}
	if r.ID == "" {
		r.ID = fmt.Sprintf("%016x%016x", uint64(t.set.Seed)^0x9e3779b97f4a7c15, t.serial.Add(1))
	}
	key := args.Get("routing_key").Str + "\x00" + r.ID
	switch args.Get("event_action").Str {
	case "trigger":
		r.Effect = results.Created
		if first, known := t.commit(req, key, 0); known {
			first.replayTo(req, &r)
		}
	case "resolve": // the next trigger opens a new alert
		t.keys.change(key, func(w *written) { *w = written{} })
	}
	r.Body = fmt.Appendf(nil, `{"status":"success","message":"Event processed","dedup_key":%s}`, marshal(r.ID))
	return r
}

func pagerDutyRefusal(r *exchange.Reply) any {
	if r.Status == http.StatusBadRequest {
		return object{"status": "invalid event", "message": "Event object is invalid", "errors": []string{r.Error}}
	}
	return object{"status": "error", "message": http.StatusText(r.Status), "errors": []string{r.Error}}
}
