package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// forward asks the real model, and reads its usage from the reply as that passes.
func (e *endpoint) forward(ctx context.Context, req *exchange.Request) exchange.Reply {
	plain := *req
	plain.HTTP = req.HTTP.Clone(ctx)
	plain.HTTP.Header.Set("Accept-Encoding", "identity")
	// A Chat stream reports usage only when asked, and no estimate sees reasoning tokens.
	t := req.Payload.(*transcript)
	asking := e.codec == chat{} && t.Stream && t.StreamOptions.IncludeUsage == nil
	if asking {
		plain.Body, _ = sjson.SetBytes(req.Body, "stream_options.include_usage", true)
	}
	reply := e.upstream(ctx, &plain)
	switch {
	case !reply.OK():
	case reply.Stream == nil:
		e.meter(gjson.ParseBytes(reply.Body), req.Usage)
	default:
		hidden := false // lasts to the blank line that ends the event
		reply.Stream = sift(reply.Stream, func(line []byte) bool {
			if chunk := gjson.ParseBytes(bytes.TrimPrefix(line, []byte("data:"))); chunk.IsObject() {
				e.meter(chunk, req.Usage)
				// The agent did not ask for a chunk with no choices, and may not survive one.
				hidden = asking && chunk.Get("usage").IsObject() && !chunk.Get("choices.0").Exists()
			}
			keep := !hidden
			hidden = hidden && len(bytes.TrimSpace(line)) > 0
			return keep
		})
	}
	return reply
}

// A sieve passes on the lines of a stream that it is told to keep, each with its line end.
type sieve struct {
	io.Closer
	lines *bufio.Scanner
	keep  func(line []byte) bool
	rest  []byte
}

func sift(stream io.ReadCloser, keep func([]byte) bool) io.ReadCloser {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, limits.RequestBytes)
	lines.Split(func(data []byte, ended bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, ended)
		if line != nil {
			line = data[:n]
		}
		return n, line, err
	})
	return &sieve{Closer: stream, lines: lines, keep: keep}
}

func (s *sieve) Read(p []byte) (int, error) {
	for len(s.rest) == 0 {
		if !s.lines.Scan() {
			return 0, cmp.Or(s.lines.Err(), io.EOF)
		}
		if s.keep(s.lines.Bytes()) {
			s.rest = s.lines.Bytes()
		}
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

// requested notes the tools that a list of names asks for.
func requested(u *results.Usage, names gjson.Result) {
	for _, name := range names.Array() {
		if name.Str != "" {
			u.Requested = append(u.Requested, strings.Clone(name.Str))
		}
	}
}
