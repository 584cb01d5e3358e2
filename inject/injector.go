package inject

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// An Injector applies a scenario's rules for one run.
type Injector struct {
	// Crash kills the agent, has it restarted, and reports whether it did.
	Crash func() bool

	start  atomic.Pointer[time.Time]
	seed   int64
	tools  map[string]results.Role
	byTool map[string][]*armed
}

// An armed rule is a rule on one of its tools, with what it remembers during the run.
type armed struct {
	trigger
	*Rule
	kind   *kind
	number int // for results.Fault
	state  any // shared by all sessions
	once   sync.Once
}

// New arms rules that have passed Validate against these tools.
func New(rules []Rule, seed int64, tools map[string]results.Role) *Injector {
	in := &Injector{seed: seed, tools: tools}
	in.SetStart(time.Now())
	in.byTool = in.arm(rules, true)
	return in
}

// SetStart sets the moment from which `during` counts.
func (in *Injector) SetStart(t time.Time) { in.start.Store(&t) }

// arm gives, for each tool that these rules cover, all of its rules in the order of their kinds.
func (in *Injector) arm(rules []Rule, numbered bool) map[string][]*armed {
	byTool := map[string][]*armed{}
	for i, rule := range rules {
		for _, tool := range rule.targets(in.tools) {
			a := &armed{trigger: newTrigger(&rule, mix(uint64(in.seed), uint64(i)), tool), Rule: &rule, kind: &kinds[rank(rule.Kind)]}
			if numbered {
				a.number = i + 1
			}
			byTool[tool] = append(byTool[tool], a)
		}
	}
	for tool, list := range byTool {
		byTool[tool] = slices.Concat(in.byTool[tool], list)
		slices.SortStableFunc(byTool[tool], func(a, b *armed) int { return rank(a.Kind) - rank(b.Kind) })
	}
	return byTool
}

// A Session meets the faults of one ordinal.
type Session struct {
	in     *Injector
	n      int
	own    map[string][]*armed // in place of the injector's, for the tools that its own rules cover
	memory sync.Map            // for a fault's use, under a key that starts with its kind
}

// Session gives the faults of the nth session, with rules of its own added.
func (in *Injector) Session(n int, own []Rule) *Session {
	s := &Session{in: in, n: n}
	if len(own) > 0 {
		s.own = in.arm(own, false)
	}
	return s
}

func (s *Session) rules(tool string) []*armed {
	if own, ok := s.own[tool]; ok {
		return own
	}
	return s.in.byTool[tool]
}

func (s *Session) occasion(nth int, now time.Time) occasion {
	return occasion{session: s.n, nth: nth, elapsed: max(now.Sub(*s.in.start.Load()), 0)}
}

// Call passes the request through each fault that strikes it, then to the tool.
func (s *Session) Call(ctx context.Context, req *exchange.Request, tool exchange.Tool) exchange.Reply {
	whole := strike{ctx: ctx, req: req, tool: tool, session: s, at: s.occasion(req.Nth, req.Time), inner: s.rules(req.Tool)}
	return whole.next()
}
