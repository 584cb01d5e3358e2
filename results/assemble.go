package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// An Assembler folds one log's events into sessions and facts. It holds only
// the sessions that are not sealed yet.
type Assembler struct {
	Facts

	each    func(*Session)
	open    map[string]*draft
	held    map[uint64]int   // a held call's place in its session
	strays  map[uint64]*Call // held calls with no session
	reopens map[string]int   // seals to pass over, known from a first look at the log
	samples int              // seen
	stride  int              // between those kept
	ended   bool
}

// A draft is a session before its seal. Calls are large, so they are copied once, then.
type draft struct {
	Session
	calls []*Call
}

// NewAssembler gives an Assembler that hands each session to each at its seal.
func NewAssembler(each func(*Session)) *Assembler {
	return &Assembler{each: each, stride: 1, open: map[string]*draft{}, held: map[uint64]int{}, strays: map[uint64]*Call{}}
}

// Add folds in the next event, whose call must not change afterwards.
func (a *Assembler) Add(e *Event) {
	s := a.open[e.Session]
	switch {
	case e.Call != nil:
		a.addCall(s, e.Call)
	case e.Start != nil:
		a.open[e.Session] = &draft{Session: Session{ID: e.Session, Start: *e.Start}}
	case e.Turn != nil && s != nil:
		s.addTurn(e.Turn)
	case e.Sealed && a.reopens[e.Session] > 0:
		a.reopens[e.Session]--
	case e.Sealed && s != nil:
		a.seal(s)
	case e.Run != nil:
		a.Run, a.End, a.Fired = *e.Run, e.Run.Start, make([]int, len(e.Run.Rules))
	case e.Sample != nil:
		a.addSample(*e.Sample)
	case e.Doubt != "":
		a.Doubts = append(a.Doubts, e.Doubt)
	case e.Trouble != "":
		a.Troubles = append(a.Troubles, e.Trouble)
	case e.End != nil:
		a.End, a.ended = e.End.Time, true
		if e.End.Stopped != "" {
			a.Doubts = append(a.Doubts, e.End.Stopped)
		}
	}
}

// Close hands over the sessions that the log left open and completes the facts.
func (a *Assembler) Close() *Facts {
	for _, s := range slices.SortedFunc(maps.Values(a.open), func(x, y *draft) int { return x.N - y.N }) {
		a.seal(s)
	}
	for _, id := range slices.Sorted(maps.Keys(a.strays)) {
		a.addStray(a.strays[id])
	}
	if !a.ended {
		a.Doubts = append(a.Doubts, fmt.Sprintf("the log stops after %.0fs with no end: the run was killed, ran out of disk or is still going; run it again to its end",
			a.End.Sub(a.Start).Seconds()))
	}
	return &a.Facts
}

func (a *Assembler) addCall(s *draft, c *Call) {
	switch at, wasHeld := a.held[c.ID]; {
	case s == nil && c.Fate == Held:
		a.strays[c.ID] = c
	case s == nil:
		a.addStray(c)
	case wasHeld && at < len(s.calls) && s.calls[at].ID == c.ID:
		if s.calls[at] = c; c.Fate != Held { // a stream that was delayed is held once more
			delete(a.held, c.ID)
		}
	default:
		if c.Fate == Held {
			a.held[c.ID] = len(s.calls)
		}
		s.calls = append(s.calls, c)
	}
}

func (a *Assembler) addStray(c *Call) {
	delete(a.strays, c.ID)
	a.Strays.Add(c)
	a.count(c.Faults, c.Within...)
}

func (s *draft) addTurn(t *Turn) {
	if last := len(s.Turns) - 1; last >= 0 && s.Turns[last].Index == t.Index {
		s.Turns[last] = *t
		return
	}
	s.Turns = append(s.Turns, *t)
}

// addSample keeps every sample of a short run, and of a long one an even
// selection that always ends with the newest.
func (a *Assembler) addSample(s Sample) {
	const most = 2048
	if a.samples > 0 && (a.samples-1)%a.stride != 0 {
		a.Samples = a.Samples[:len(a.Samples)-1]
	}
	if len(a.Samples) == most && a.samples%a.stride == 0 {
		for i := range most / 2 {
			a.Samples[i] = a.Samples[2*i]
		}
		a.Samples, a.stride = a.Samples[:most/2], 2*a.stride
	}
	a.Samples, a.End = append(a.Samples, s), s.Time
	a.samples++
}

func (a *Assembler) seal(s *draft) {
	delete(a.open, s.ID)
	slices.SortStableFunc(s.calls, func(x, y *Call) int { return cmp.Or(x.Start.Compare(y.Start), cmp.Compare(x.ID, y.ID)) })
	s.Calls = slices.Grow(s.Calls, len(s.calls))
	for i, call := range s.calls {
		s.Calls = append(s.Calls, *call)
		c := &s.Calls[i]
		if c.Turn < 0 || c.Turn >= len(s.Turns) { // it came after the seal
			c.Turn = max(len(s.Turns)-1, 0)
		}
		if c.Fate == Held {
			delete(a.held, c.ID)
		}
		a.count(c.Faults, c.Within...)
	}
	for i := range s.Turns {
		a.count(s.Turns[i].Faults)
	}
	s.calls = nil
	a.each(&s.Session)
}

func (a *Assembler) count(faults []Fault, within ...int) {
	for _, f := range faults {
		a.count(nil, f.Rule)
	}
	for _, rule := range within {
		if rule > 0 && rule <= len(a.Fired) {
			a.Fired[rule-1]++
		}
	}
}
