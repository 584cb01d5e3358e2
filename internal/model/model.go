// Package model is the mock model.
package model

import "github.com/badday/badday/exchange"

// Options configure the model.
type Options struct {
	Seed     int64
	Plan     Plan
	Upstream exchange.Tool // a real model; nil for the mock
}

// New gives the model's endpoints, one for each protocol.
func New(o Options) []exchange.Endpoint { return nil }
