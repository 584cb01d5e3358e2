package mocktools

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
)

// Encode puts an error, or the flag of a partial reply, in the API's own shape.
func (t *Tool) Encode(req *exchange.Request, r *exchange.Reply) {
	t.keepOutcome(req, r)
	switch {
	case !r.OK() && r.Body == nil && r.Stream == nil:
		t.encodeRefusal(r)
	case r.Status == http.StatusNoContent && !req.MCP:
		r.Body = nil
	case t.api.finish != nil && r.OK() && r.Body != nil:
		r.Body = t.api.finish(t.withhold(r), r.Partial && !r.Silent)
	case r.Partial:
		r.Body = flagPartial(t.withhold(r), !r.Silent)
	}
	if r.RetryAfter > 0 && r.Header.Get("Retry-After") == "" {
		setHeader(r, "Retry-After", strconv.Itoa(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
}

// withhold takes every form of its id out of a partial write's reply.
func (t *Tool) withhold(r *exchange.Reply) []byte {
	body := r.Body
	if r.Partial && t.upstream == nil {
		for _, path := range slices.Backward(t.idPaths) {
			body, _ = sjson.DeleteBytes(body, path)
		}
	}
	return body
}

func flagPartial(body []byte, flagged bool) []byte { return setIf(flagged, body, "partial", true) }

// setIf gives a copy of a JSON object with one field set. Other JSON has no place for it.
func setIf(wanted bool, body []byte, path string, value any) []byte {
	if wanted && gjson.ParseBytes(body).IsObject() {
		body, _ = sjson.SetBytes(body, path, value)
	}
	return body
}

func (t *Tool) encodeRefusal(r *exchange.Reply) {
	r.Error = cmp.Or(r.Error, http.StatusText(r.Status))
	var body any
	switch {
	case t.api.refusal != nil:
		body = t.api.refusal(r)
	case t.spec.Idempotency == ietf:
		setHeader(r, "Content-Type", "application/problem+json")
		body = object{"type": "about:blank", "title": http.StatusText(r.Status), "status": r.Status, "detail": r.Error}
	case t.spec.Idempotency == stripe:
		body = stripeRefusal(r)
	default:
		plain := object{"error": r.Error}
		if r.Code != "" {
			plain["code"] = r.Code
		}
		if r.RetryAfter > 0 { // MCP has no headers
			plain["retry_after_seconds"] = r.RetryAfter.Seconds()
		}
		body = plain
	}
	r.Body = marshal(body)
}

func stripeRefusal(r *exchange.Reply) any {
	detail := object{"type": "invalid_request_error", "message": r.Error}
	if r.Code != "" {
		detail["code"] = r.Code
	}
	if strings.HasPrefix(r.Code, "idempotency_") {
		detail["type"] = "idempotency_error"
	} else if r.Status >= 500 {
		detail["type"] = "api_error"
	}
	return object{"error": detail}
}

func setHeader(r *exchange.Reply, name, value string) {
	if r.Header = r.Header.Clone(); r.Header == nil {
		r.Header = http.Header{"Content-Type": {"application/json"}}
	}
	r.Header.Set(name, value)
}
