package explore

import (
	"math"

	"github.com/badday/badday/results"
)

// A job is a plan that waits for a session.
type job struct {
	plan
	cost   int                    // the lowest goes first
	sealed bool                   // it is judged only at its seal
	done   func(*results.Session) // called once the plan has been played to its end
}

// Costs of the kinds of job.
const (
	rerunCost  = -2
	glanceCost = -1
	singleCost = 0
	deeperCost = 1000
)

func (x *explorer) push(j job) { x.queue[j.cost] = append(x.queue[j.cost], j) }

// do takes one step of the search, then starts the jobs for which there is room.
func (x *explorer) do(step func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for step(); x.room > 0 && x.ctx.Err() == nil; {
		j, ok := x.next()
		if !ok {
			return
		}
		x.room, x.started, x.busy = x.room-1, x.started+1, x.busy+1
		n, t := x.started, &trial{job: j}
		x.byN[n] = t
		x.playing.Go(func() { x.play(n, t) })
	}
}

// next gives the cheapest job. Long plans get a tenth of the sessions, however many pairs wait.
func (x *explorer) next() (j job, ok bool) {
	cheapest := math.MaxInt
	for cost := range x.queue {
		cheapest = min(cheapest, cost)
	}
	if x.closing && cheapest != rerunCost {
		return j, false
	}
	jobs := x.queue[cheapest]
	if len(jobs) == 0 || cheapest >= deeperCost && x.started%10 == 9 {
		if j, ok = x.longPlan(); ok || len(jobs) == 0 {
			return j, ok
		}
	}
	if x.queue[cheapest] = jobs[1:]; len(jobs) == 1 {
		delete(x.queue, cheapest)
	}
	return jobs[0], true
}
