package logs

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// Synthetic makes up a bad day of so many sessions. At 14:00 a rush slows the tools
// down: 8% of sessions go over 12 calls, and 6% file a second ticket after a timeout.
func Synthetic(sessions int, seed int64) []*results.Session {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	looping, repeating := sessions*8/100, sessions*6/100
	day := make([]*results.Session, sessions)
	for i := range day {
		a := actor{Rand: random, n: i, loops: i < looping, repeats: i >= looping/2 && i < looping/2+repeating}
		hour := math.Mod(13+4*random.NormFloat64()+48, 24)
		if a.loops || a.repeats {
			hour = 14 + random.Float64()/60
		}
		a.now = time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour))).Truncate(time.Millisecond)
		day[i] = a.act()
	}
	slices.SortFunc(day, func(a, b *results.Session) int { return a.Turns[0].Start.Compare(b.Turns[0].Start) })
	for i, s := range day {
		s.N = i + 1
	}
	return day
}

// An actor plays one session of the synthetic day.
type actor struct {
	*rand.Rand
	n              int
	loops, repeats bool
	now            time.Time
	calls          []results.Call
}

func (a *actor) act() *results.Session {
	service := []string{"checkout", "payments", "search", "billing", "inventory"}[a.IntN(5)]
	turn := results.Turn{Start: a.now, Prompt: "Errors are up on " + service + ". Find out why and file a ticket.", Ending: results.Answered}
	metrics := results.Call{Tool: "query_metrics", Role: results.Read, Args: fmt.Appendf(nil, `{"service":%q,"metric":"error_rate"}`, service)}
	for i := 10 + a.IntN(4); a.loops && i > 0; i-- {
		a.call(metrics, 400, `{"points":[],"partial":true}`).Partial = true
	}
	a.call(metrics, 60, fmt.Sprintf(`{"points":[[%d,0.0%d]],"partial":false}`, a.now.Unix(), 1+a.IntN(9)))
	a.call(results.Call{Tool: "search_runbooks", Role: results.Read, Args: fmt.Appendf(nil, `{"q":"%s errors"}`, service)},
		40, `{"results":[{"title":"Roll back the last deploy"}]}`)
	id := ""
	file := func(number int) *results.Call {
		id = fmt.Sprint("T-", number)
		return a.call(results.Call{Tool: "create_ticket", Role: results.Write, Effect: results.Created, Identity: service, ResultID: id,
			Args: fmt.Appendf(nil, `{"service":%q,"title":"Errors are up"}`, service)}, 120, `{"id":"`+id+`"}`)
	}
	if a.repeats {
		lost := file(2*a.n + 1)
		lost.Status, lost.Fate, lost.Took = 0, results.Left, 3*time.Second
		a.now = lost.End()
	}
	file(2*a.n + 2)
	turn.Took, turn.Answer = a.now.Sub(turn.Start)+200*time.Millisecond, "Filed "+id+"."
	return &results.Session{ID: fmt.Sprintf("synthetic-%04d", a.n+1), Turns: []results.Turn{turn}, Calls: a.calls}
}

// call adds a call that takes from so many milliseconds to twice that.
func (a *actor) call(c results.Call, millis int, result string) *results.Call {
	c.ID, c.Start = uint64(len(a.calls)+1), a.now.Add(200*time.Millisecond)
	c.Took, c.Status, c.Result = time.Duration(millis+a.IntN(millis))*time.Millisecond, http.StatusOK, []byte(result)
	a.now, a.calls = c.End(), append(a.calls, c)
	return &a.calls[len(a.calls)-1]
}
