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
	_, asking := e.codec.(chat)
	if asking = asking && req.Payload.(*transcript).streamed && !gjson.GetBytes(req.Body, includeUsage).Exists(); asking {
		plain.Body, _ = sjson.SetBytes(req.Body, includeUsage, true)
	}
	reply := e.upstream(ctx, &plain)
	note := func(data []byte) gjson.Result {
		read := gjson.Parse(string(data))
		e.meter(read, req.Usage)
		return read
	}
	switch {
	case !reply.OK():
	case reply.Stream == nil:
		note(reply.Body)
	case !strings.Contains(reply.Header.Get("Content-Type"), "event-stream"):
		reply.Stream = sift(reply.Stream, atEnd, func(whole []byte) bool { note(whole); return true })
	default:
		hidden := false // lasts to the blank line that ends the event
		reply.Stream = sift(reply.Stream, atNewline, func(line []byte) bool {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				chunk := note(data)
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

const includeUsage = "stream_options.include_usage"

// A sieve reads a stream in parts, and passes on those that it is told to keep.
type sieve struct {
	io.Closer
	parts *bufio.Scanner
	keep  func(part []byte) bool
	rest  []byte
}

func atEnd([]byte) int          { return 0 }
func atNewline(data []byte) int { return bytes.IndexByte(data, '\n') + 1 }

// sift cuts parts of the length that size gives; 0 means that more is needed.
func sift(stream io.ReadCloser, size func([]byte) int, keep func([]byte) bool) io.ReadCloser {
	parts := bufio.NewScanner(stream)
	parts.Buffer(nil, limits.RequestBytes)
	parts.Split(func(data []byte, ended bool) (int, []byte, error) {
		n := size(data)
		if n == 0 && ended {
			n = len(data)
		}
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], nil
	})
	return &sieve{Closer: stream, parts: parts, keep: keep}
}

func (s *sieve) Read(p []byte) (int, error) {
	for len(s.rest) == 0 {
		if !s.parts.Scan() {
			return 0, cmp.Or(s.parts.Err(), io.EOF)
		}
		if s.keep(s.parts.Bytes()) {
			s.rest = s.parts.Bytes()
		}
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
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
