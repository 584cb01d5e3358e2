// Package logs reads production logs and traces as sessions.
package logs

import (
	"errors"
	"io"

	"github.com/badday/badday/results"
)

// Options says how to read logs.
type Options struct {
	Mapping Mapping
	Label   func(*results.Call) // gives a call its role and identity; called concurrently; may be nil
	Stdin   io.Reader           // what the path "-" reads
}

// Open reads files and folders in any supported format.
func Open([]string, Options) results.Source {
	return func(func(*results.Session)) (*results.Facts, error) { return nil, errors.ErrUnsupported }
}

// DecodeOTLP reads one OTLP export request.
func DecodeOTLP(body []byte, protobuf bool) ([]Span, error) { return nil, errors.ErrUnsupported }

// Sessions gives the sessions of whole traces.
func Sessions(spans []Span, o Options) []*results.Session { return nil }

type row struct{}

func (*row) setStatus(string) error { return nil }
