package watch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/badday/badday/internal/logs"
)

const protobufType = "application/x-protobuf"

// receive serves OTLP/HTTP. It answers in the request's own encoding.
func (w *watch) receive(rw http.ResponseWriter, r *http.Request) {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	status, message := w.export(r, kind)
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		rw.Header().Set("Retry-After", "5")
	}
	if kind != protobufType {
		answer(rw, status, struct {
			Message string `json:"message,omitempty"`
		}{message})
		return
	}
	rw.Header().Set("Content-Type", protobufType)
	rw.WriteHeader(status)
	if message != "" { // a google.rpc.Status, whose message is field 2
		_, _ = rw.Write(protowire.AppendString(protowire.AppendTag(nil, 2, protowire.BytesType), strings.ToValidUTF8(message, "?")))
	}
}

func (w *watch) export(r *http.Request, kind string) (status int, message string) {
	if !w.admits(bearer(r)) {
		return http.StatusUnauthorized, needsToken
	}
	if kind != protobufType && kind != "application/json" { // so it is from no exporter
		return http.StatusUnsupportedMediaType, "send application/x-protobuf or application/json"
	}
	w.reading <- struct{}{}
	defer func() { <-w.reading }()
	spans, err := w.decode(r, kind == protobufType)

	w.mu.Lock()
	defer w.mu.Unlock()
	_, large := errors.AsType[*http.MaxBytesError](err)
	switch {
	case large, errors.Is(err, logs.ErrTooManySpans):
		status, message = http.StatusRequestEntityTooLarge, fmt.Sprintf("a request was over the limit of %d bytes, or %d once decoded; lower the exporter's batch size",
			w.store.request, w.store.openBytes)
	case errors.Is(err, errCut):
		return http.StatusServiceUnavailable, errCut.Error()
	case errors.Is(err, errEncoding):
		status, message = http.StatusUnsupportedMediaType, err.Error()
	case err != nil: // no exporter sends it again; the error may quote the body, so it is not kept
		_ = w.record(entry{Lost: "a request was no OTLP, and its sender was told why"})
		return http.StatusBadRequest, "this is no OTLP export of traces: " + err.Error()
	case !w.store.fits(spans):
		status, message = http.StatusTooManyRequests, fmt.Sprintf("the limit of %d open traces or %d bytes of them was reached; send only the agent's traces, or sample whole traces",
			w.store.openTraces, w.store.openBytes)
	default:
		if err := w.record(entry{Spans: spans}); err != nil {
			return http.StatusServiceUnavailable, err.Error()
		}
		return http.StatusOK, ""
	}
	_ = w.record(entry{Lost: message})
	return status, message
}

var (
	errEncoding = errors.New("a request was compressed, but not with gzip; set the exporter's compression to gzip or none")
	errCut      = errors.New("the request broke off; send it again")
)

func (w *watch) decode(r *http.Request, protobuf bool) ([]logs.Span, error) {
	limit := int64(w.store.request)
	text, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if err != nil {
		return nil, errors.Join(errCut, err)
	}
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		if text, err = io.ReadAll(http.MaxBytesReader(nil, unzipped, limit)); err != nil {
			return nil, err
		}
	default:
		return nil, errEncoding
	}
	return logs.DecodeOTLP(text, protobuf)
}
