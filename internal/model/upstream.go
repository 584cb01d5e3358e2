package model

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// forward asks the real model, and reads its usage from the reply as that passes.
func (e *endpoint) forward(ctx context.Context, req *exchange.Request) exchange.Reply {
	plain := *req
	plain.HTTP = req.HTTP.Clone(ctx)
	plain.HTTP.Header.Set("Accept-Encoding", "identity")
	reply := e.upstream(ctx, &plain)
	if !reply.OK() {
		return reply
	}
	m := &meter{ReadCloser: reply.Stream, streamed: strings.Contains(reply.Header.Get("Content-Type"), "event-stream")}
	m.each = func(data []byte) { e.meter(gjson.Parse(string(data)), req.Usage) }
	if reply.Stream == nil {
		m.take(reply.Body, true)
	} else {
		reply.Stream = m
	}
	return reply
}

// A meter hands on each event that is read through it, or else the whole body.
type meter struct {
	io.ReadCloser
	streamed bool
	each     func(data []byte)
	rest     []byte
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.take(p[:n], err != nil)
	return n, err
}

func (m *meter) take(read []byte, last bool) {
	for line := range bytes.Lines(read) {
		if len(m.rest) < limits.RequestBytes {
			m.rest = append(m.rest, line...)
		}
		if m.streamed && bytes.HasSuffix(line, []byte("\n")) {
			m.flush()
		}
	}
	if last {
		m.flush()
	}
}

func (m *meter) flush() {
	if data, isEvent := bytes.CutPrefix(m.rest, []byte("data:")); isEvent || !m.streamed {
		m.each(data)
	}
	m.rest = m.rest[:0]
}

// requested notes the tools that lists of names ask for.
func requested(u *results.Usage, lists ...gjson.Result) {
	for _, list := range lists {
		for _, name := range list.Array() {
			if name.Str != "" {
				u.Requested = append(u.Requested, strings.Clone(name.Str))
			}
		}
	}
}
