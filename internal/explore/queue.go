package explore

import (
	"container/heap"
	"sync"
)

// A job is a plan that waits for a session.
type job struct {
	plan
	cost  int // the lowest goes first
	order int
	done  func(*trial) // called once the plan has been played to its end
}

// Costs of the kinds of job.
const (
	rerunCost  = -1000
	singleCost = 0
	deeperCost = 1000
)

// A queue hands jobs to workers, the cheapest first.
type queue struct {
	mu     sync.Mutex
	jobs   jobs
	pushed int
	wake   chan struct{}
}

func (q *queue) push(j job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pushed++
	j.order = q.pushed
	heap.Push(&q.jobs, j)
	q.nudge()
}

// pop gives the cheapest job, if it costs less than below.
func (q *queue) pop(below int) (j job, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 || q.jobs[0].cost >= below {
		return j, false
	}
	q.nudge() // there may be one for the next worker too
	return heap.Pop(&q.jobs).(job), true
}

func (q *queue) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

type jobs []job

func (h jobs) Len() int      { return len(h) }
func (h jobs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *jobs) Push(j any)   { *h = append(*h, j.(job)) }

func (h jobs) Less(i, j int) bool {
	return h[i].cost < h[j].cost || h[i].cost == h[j].cost && h[i].order < h[j].order
}

func (h *jobs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
