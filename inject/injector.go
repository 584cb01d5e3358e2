package inject

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// An Injector applies a scenario's rules for one run. Each decision is a hash
// of seed, rule, session ordinal, tool and call number, so one session meets the
// same faults whatever the others do.
type Injector struct {
	// Crash kills the agent, has it restarted, and reports whether it did.
	Crash func() bool

	start  atomic.Pointer[time.Time]
	seed   int64
	tools  map[string]results.Role
	byTool map[string][]*armed // the user's under ""
}

// An armed rule is a rule with what it remembers during the run.
type armed struct {
	Rule
	kind   *kind
	number int // for results.Fault
	salt   uint64
	shared sync.Map // a fault's state for all sessions, by tool
}

// New arms rules that have passed Validate against these tools.
func New(rules []Rule, seed int64, tools map[string]results.Role) *Injector {
	in := &Injector{seed: seed, tools: tools}
	in.SetStart(time.Now())
	in.byTool = in.arm(nil, rules, true)
	return in
}

// SetStart sets the moment from which `during` counts.
func (in *Injector) SetStart(t time.Time) { in.start.Store(&t) }

func (in *Injector) arm(base map[string][]*armed, rules []Rule, numbered bool) map[string][]*armed {
	byTool := map[string][]*armed{}
	for tool, list := range base {
		byTool[tool] = slices.Clone(list)
	}
	for i, rule := range rules {
		a := &armed{Rule: rule, salt: mix(uint64(in.seed), uint64(i))}
		if a.kind, _ = rule.lookUp(); numbered {
			a.number = i + 1
		}
		if a.kind.aim == atUser {
			byTool[""] = append(byTool[""], a)
		}
		if a.covers(a.kind, results.Model, "") {
			byTool[results.Model] = append(byTool[results.Model], a)
		}
		for tool, role := range in.tools {
			if a.covers(a.kind, tool, role) {
				byTool[tool] = append(byTool[tool], a)
			}
		}
	}
	names := Kinds()
	for _, list := range byTool {
		slices.SortStableFunc(list, func(a, b *armed) int { return slices.Index(names, a.Kind) - slices.Index(names, b.Kind) })
	}
	return byTool
}

// A Session meets the faults of one ordinal.
type Session struct {
	in     *Injector
	n      int
	byTool map[string][]*armed

	crashed atomic.Bool
	mu      sync.Mutex
	kept    map[string][]byte // replies that `stale` serves again, by tool
}

// Session gives the faults of the nth session, with rules of its own added.
func (in *Injector) Session(n int, own []Rule) *Session {
	s := &Session{in: in, n: n, byTool: in.byTool}
	if len(own) > 0 {
		s.byTool = in.arm(in.byTool, own, false)
	}
	return s
}

// Call passes the request through each fault that strikes it, then to the tool.
func (s *Session) Call(ctx context.Context, req *exchange.Request, tool exchange.Tool) exchange.Reply {
	return s.pass(ctx, s.byTool[req.Tool], req, tool)
}

func (s *Session) pass(ctx context.Context, rules []*armed, req *exchange.Request, tool exchange.Tool) exchange.Reply {
	for i, a := range rules {
		if draw, ok := s.strikes(a, req.Tool, req.Nth, req.Time); ok || a.kind.watches {
			return a.kind.act(ctx, &strike{armed: a, session: s, draw: draw, spared: !ok, inner: rules[i+1:], tool: tool}, req)
		}
	}
	return tool(ctx, req)
}

// Turn gives what the user does wrong in the nth turn, from 1: hangup and
// resend, each with the time after which it happens.
func (s *Session) Turn(nth int, now time.Time) (faults []results.Fault) {
	for _, a := range s.byTool[""] {
		if draw, ok := s.strikes(a, "", nth, now); ok {
			faults = append(faults, results.Fault{Rule: a.number, Kind: a.Kind, For: a.For.at(draw)})
		}
	}
	return faults
}

// strikes decides whether a rule applies, and draws a number from 0 to 1 for
// the fault's own use.
func (s *Session) strikes(a *armed, tool string, nth int, now time.Time) (draw float64, ok bool) {
	if !a.Nth.holds(nth) || !a.During.holds(max(now.Sub(*s.in.start.Load()), 0), a.Every.D()) || a.Sessions != nil && !a.chooses(s.n) {
		return 0, false
	}
	h := mix(mix(a.salt, uint64(s.n)), uint64(nth))
	for _, b := range []byte(tool) {
		h = h*31 + uint64(b)
	}
	return unit(mix(h, 1)), a.Chance == nil || unit(mix(h, 2)) < float64(*a.Chance)
}

// chooses spreads a share evenly over the ordinals: a session is chosen each
// time that the running total passes a whole number. Each rule starts its total
// elsewhere, so that two rules do not always choose the same sessions.
func (a *armed) chooses(n int) bool {
	const whole = 1_000_000_000
	share, start := uint64(math.Round(float64(*a.Sessions)*whole)), a.salt%whole
	return n > 0 && (start+uint64(n)*share)/whole > (start+uint64(n-1)*share)/whole
}

// mix is the SplitMix64 finaliser over two words.
func mix(a, b uint64) uint64 {
	x := a*0xd1342543de82ef95 + (b+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func unit(h uint64) float64 { return (float64(h>>12) + 0.5) / (1 << 52) }
