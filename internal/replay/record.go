package replay

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A record is how the tools behaved all day.
type record struct {
	byTool    map[string][]take // in order of start
	roles     map[string]results.Role
	seed      int64
	injector  *inject.Injector
	mockModel bool // a real one brings its own latency and errors

	mu      sync.Mutex
	outcome outcome
	called  map[string]bool // true if a call met an unconfirmed write
}

func newRecord(day []*results.Session, roles map[string]results.Role, seed int64, mockModel bool) *record {
	r := &record{byTool: map[string][]take{}, roles: roles, seed: seed, injector: inject.New(nil, seed, roles),
		mockModel: mockModel, called: map[string]bool{}}
	for _, s := range day {
		for tool, list := range takes(s) {
			r.byTool[tool] = append(r.byTool[tool], list...)
		}
	}
	for _, list := range r.byTool {
		slices.SortStableFunc(list, func(a, b take) int { return a.Start.Compare(b.Start) })
	}
	return r
}

// draw picks among the calls to a tool that came nearest to a time.
func (r *record) draw(req *exchange.Request, at time.Time) take {
	const nearest = 50
	list := r.byTool[req.Tool]
	middle, _ := slices.BinarySearchFunc(list, at, startsAt)
	from, to := middle, middle
	for to-from < min(nearest, len(list)) {
		if to == len(list) || from > 0 && at.Sub(list[from-1].Start) < list[to].Start.Sub(at) {
			from--
		} else {
			to++
		}
	}
	random := rand.New(rand.NewPCG(uint64(r.seed)+xxhash.Sum64String(req.Tool), uint64(req.N)<<32|uint64(req.Nth)))
	return list[from+random.IntN(to-from)]
}

// wrap makes the tools treat a session as they treated the recorded one.
func (r *record) wrap(s *results.Session) func(exchange.Tool) exchange.Tool {
	own := takes(s)
	_, end := s.Span()
	return func(tool exchange.Tool) exchange.Tool {
		return func(ctx context.Context, req *exchange.Request) exchange.Reply {
			var t take
			count := &r.outcome.Unknown
			if list := own[req.Tool]; req.Nth <= len(list) {
				t, count = list[max(req.Nth-1, 0)], &r.outcome.Recorded
			} else if len(r.byTool[req.Tool]) > 0 {
				t, count = r.draw(req, end), &r.outcome.Drawn
			}
			r.mu.Lock()
			if req.Tool != results.Model {
				*count++
			}
			r.called[req.Tool] = r.called[req.Tool] || t.Call != nil && t.unconfirmed()
			r.mu.Unlock()
			if t.Call == nil || req.Tool == results.Model && !r.mockModel {
				return tool(ctx, req)
			}
			rules, serve := t.faults(), tool
			if same := r.sameRead(req, own[req.Tool], t); same != nil {
				rules = slices.DeleteFunc(rules, func(rule inject.Rule) bool { return rule.Kind == "partial" && same.Partial })
				serve = func(context.Context, *exchange.Request) exchange.Reply {
					return exchange.Reply{Status: http.StatusOK, Body: setting.HideCredentials(same.Result),
						Partial: same.Partial, Silent: gjson.GetBytes(same.Result, "partial").Exists()}
				}
			}
			return r.injector.Session(req.N, rules).Call(ctx, req, serve)
		}
	}
}

// sameRead finds the session's recorded read with these arguments: the one
// that this call stands for, or else a whole one.
func (r *record) sameRead(req *exchange.Request, own []take, t take) *results.Call {
	if r.roles[req.Tool] != results.Read {
		return nil
	}
	matches := func(t take) bool {
		return t.Answered() && t.Result != nil && t.Args != nil && sameArguments(t.Args, req)
	}
	if req.Nth <= len(own) && matches(t) {
		return t.Call
	}
	if i := slices.IndexFunc(own, func(t take) bool { return !t.Partial && matches(t) }); i >= 0 {
		return own[i].Call
	}
	return nil
}

// sameArguments compares as text, since a query has no types. The mock model
// puts the session's marker where the recorded one named a service.
func sameArguments(recorded []byte, req *exchange.Request) bool {
	then, now := gjson.ParseBytes(recorded).Map(), gjson.ParseBytes(req.Args).Map()
	for name, value := range now {
		old, ok := then[name]
		marked := req.Marker != "" && strings.Contains(value.Raw, req.Marker)
		if !ok || !marked && old.String() != value.String() && old.Get("@ugly").Raw != value.Get("@ugly").Raw {
			return false
		}
	}
	return len(then) == len(now)
}
