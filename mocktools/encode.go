package mocktools

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// Encode puts an error, or the flag of a partial reply, in the API's own shape.
func (t *Tool) Encode(req *exchange.Request, r *exchange.Reply) {
	t.keepOutcome(req, r)
	switch {
	case !r.OK() && r.Body == nil && r.Stream == nil:
		r.Error = cmp.Or(r.Error, http.StatusText(r.Status))
		r.Body = marshal(t.refusalOf(r))
	case r.Status == http.StatusNoContent && !req.MCP:
		r.Body = nil
	case r.OK() && r.Body != nil:
		if r.Partial && t.upstream == nil { // a write's id goes in each of its forms
			for _, path := range slices.Backward(t.reply.idPaths) {
				r.Body, _ = sjson.DeleteBytes(r.Body, path)
			}
		}
		finish := t.finish
		if finish == nil {
			finish = flagPartial
		}
		r.Body = finish(r.Body, r.Partial && !r.Silent)
	}
	if r.RetryAfter > 0 && r.Header.Get("Retry-After") == "" {
		setHeader(r, "Retry-After", strconv.Itoa(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
}

func flagPartial(body []byte, flagged bool) []byte { return setIf(flagged, body, "partial", true) }

// setIf gives a copy of a JSON object with one field set. Other JSON has no place for it.
func setIf(wanted bool, body []byte, path string, value any) []byte {
	if wanted && loose.Parse(body).IsObject() {
		body, _ = sjson.SetBytes(body, path, value)
	}
	return body
}

func (t *Tool) refusalOf(r *exchange.Reply) any {
	switch {
	case t.refusal != nil:
		return t.refusal(r)
	case t.spec.Idempotency == ietf:
		setHeader(r, "Content-Type", "application/problem+json")
		return object{"type": "about:blank", "title": http.StatusText(r.Status), "status": r.Status, "detail": r.Error}
	case t.spec.Idempotency == stripe:
		return stripeRefusal(r)
	}
	return struct {
		Error      string  `json:"error"`
		Code       string  `json:"code,omitempty"`
		RetryAfter float64 `json:"retry_after_seconds,omitempty"` // MCP has no headers
	}{r.Error, r.Code, r.RetryAfter.Seconds()}
}

func stripeRefusal(r *exchange.Reply) any {
	detail := object{"type": "invalid_request_error", "message": r.Error}
	if r.Code != "" {
		detail["code"] = r.Code
	}
	if r.Status >= 500 && r.Effect != results.NoEffect { // a repeat would get this very error, and Stripe's clients obey
		setHeader(r, "Stripe-Should-Retry", "false")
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
