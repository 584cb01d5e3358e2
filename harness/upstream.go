package harness

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

const defaultTokenCap = 1_000_000

// realModel gives the tool that forwards to tools.llm.upstream, or nil for the mock.
func (s *Stage) realModel() (exchange.Tool, error) {
	spec := s.scenario.Tools[results.Model]
	if spec.Upstream == "" {
		return nil, nil
	}
	address, err := setting.Expand(spec.Upstream)
	base, badURL := url.Parse(address)
	if err := cmp.Or(err, badURL); err != nil {
		return nil, setting.Errorf("tools.llm.upstream", "%w", err)
	}
	if strings.Trim(base.Path, "/") == "" { // as Anthropic's clients write it
		base.Path = "/v1"
	}
	return func(ctx context.Context, req *exchange.Request) (reply exchange.Reply) {
		if s.overTokenCap(0) {
			reply.Refuse(http.StatusPaymentRequired, "this run has used up tools.llm.max_tokens")
			return reply
		}
		return mocktools.Forward(ctx, base.JoinPath(strings.TrimPrefix(req.HTTP.URL.Path, "/v1")), req, s.secrets)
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
