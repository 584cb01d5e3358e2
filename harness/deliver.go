package harness

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

var jsonType = []string{"application/json"}

// deliver sends the reply as its faults would have it: at once, late, torn or never.
func (f *flight) deliver(w http.ResponseWriter, r *http.Request, reply *exchange.Reply) {
	if reply.Hold > 0 || reply.Fate != results.Delivered {
		f.park(w, r, reply)
		return
	}
	fate := results.Delivered
	if r.Context().Err() != nil {
		fate = f.gone()
	}
	setHeader(w.Header(), reply)
	if reply.Stream == nil {
		// Logged first: once it has the reply, the agent may make its next call.
		f.finish(fate, 0)
		if len(reply.Body) > 2048 { // net/http finds the length of a short one itself
			w.Header().Set("Content-Length", strconv.Itoa(len(reply.Body)))
		}
		w.WriteHeader(reply.Status)
		_, _ = w.Write(reply.Body)
		return
	}
	f.hold(false)
	w.WriteHeader(reply.Status)
	stop := context.AfterFunc(r.Context(), func() { _ = reply.Stream.Close() })
	_, err := io.Copy(flushing{w}, reply.Stream)
	if stop() {
		_ = reply.Stream.Close()
	}
	switch {
	case err == nil:
		f.finish(fate, 0)
	case r.Context().Err() != nil:
		f.finish(f.gone(), 0)
	default:
		f.finish(results.Cut, 0)
		panic(http.ErrAbortHandler)
	}
}

// gone gives the fate of a reply whose connection has closed.
func (f *flight) gone() results.Fate {
	if f.stage.load.Err() != nil { // the end of the run closed it, not the agent
		return results.Held
	}
	return results.Left
}

func setHeader(header http.Header, reply *exchange.Reply) {
	header["Content-Type"] = jsonType
	for name, values := range reply.Header {
		header[name] = values
	}
	delete(header, "Content-Length") // a fault may have changed the body
}

type flushing struct{ http.ResponseWriter }

func (w flushing) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	return n, errors.Join(err, http.NewResponseController(w.ResponseWriter).Flush())
}
