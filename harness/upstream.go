package harness

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

const defaultTokenCap = 1_000_000

// realModel gives the tool that forwards to tools.llm.upstream, or nil for the mock.
func (s *Stage) realModel() (exchange.Tool, error) {
	forward, err := mocktools.ModelUpstream(s.scenario.Tools[results.Model], s.secrets)
	if forward == nil {
		return nil, err
	}
	return func(ctx context.Context, req *exchange.Request) (reply exchange.Reply) {
		if s.overTokenCap(0) {
			reply.Refuse(http.StatusPaymentRequired, "this run has used up tools.llm.max_tokens")
			return reply
		}
		return forward(ctx, req)
	}, nil
}

// overTokenCap counts what a real model has used, and stops the run at the cap.
func (s *Stage) overTokenCap(used int) bool {
	limit := cmp.Or(s.scenario.Tools[results.Model].MaxTokens, defaultTokenCap)
	if s.tokens.Add(int64(used)) < int64(limit) {
		return false
	}
	s.halt(fmt.Errorf("the run stopped at its cap of %d tokens from the real model; raise tools.llm.max_tokens or lower the load", limit))
	return true
}
