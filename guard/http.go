package guard

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const maxReply = 16 << 20

// A StatusError is a reply with an HTTP status other than 2xx. A Tool that does
// not use [Send] returns one to tell [Retry] what kind of failure it met.
type StatusError struct {
	Status     int
	RetryAfter time.Duration
	Body       string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %.500s", e.Status, e.Body) }

// Send makes a request and reads its reply, of at most 16 MiB.
//
// When a reused connection drops, Go's transport silently sends a GET again, and
// a POST that has an Idempotency-Key, unseen by any budget or backoff. Send does not.
func Send(client *http.Client, req *http.Request) (string, error) {
	// The transport resends only a request whose body it can rewind, or that has none.
	req = req.WithContext(req.Context())
	req.GetBody = nil
	if req.Body == nil || req.Body == http.NoBody {
		req.Body = io.NopCloser(strings.NewReader(""))
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReply))
	if resp.StatusCode/100 != 2 {
		return "", &StatusError{resp.StatusCode, retryAfter(resp.Header), string(body)}
	}
	if err != nil {
		return "", fmt.Errorf("reading the reply: %w", err)
	}
	return string(body), nil
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// permanent reports whether the same request would only be refused again.
func permanent(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	switch e.Status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly:
		return false
	case http.StatusBadRequest:
		return !strings.Contains(e.Body, "tool_use_failed") // the model may do better next time
	case http.StatusTooManyRequests:
		return strings.Contains(e.Body, "insufficient_quota")
	}
	return e.Status < 500
}

// declined reports whether the server said that it did no work. A 5xx does not:
// it may come from a gateway that gave up on a server that went on.
func declined(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && (e.Status == http.StatusTooManyRequests || permanent(err))
}
