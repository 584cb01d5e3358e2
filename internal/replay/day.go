package replay

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/goccy/go-json"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A day is a record made ready for replay. Memory holds only numbers: prompts
// and results wait in a file until their session's turn.
type day struct {
	facts    *results.Facts
	before   results.Summary // of the sessions to replay
	sessions []entry         // those, in the record's order
	tools    map[string]*history
	parts    *os.File

	promptless int // of the sessions to replay
	presumed   int // of their writes, those that count as done though the log does not say so
}

// An entry is when a session ran, and where its part is in the file.
type entry struct {
	n          int
	from, to   int64 // in Unix nanoseconds
	at, length int64
}

// A history is how one tool behaved all day, and how much of that the replay has met.
type history struct {
	takes []take // in order of start

	// In the sessions to replay: it failed or wrote, and it left a write unconfirmed.
	matters, unconfirmed bool
	// In the replay: it was called, and a call met an unconfirmed write.
	called, met atomic.Bool
}

// load reads and judges a day. Whoever gets one closes it.
func load(source results.Source, sc *scenarios.Scenario, onlyFailing bool) (_ *day, err error) {
	d := &day{tools: map[string]*history{}}
	if d.parts, err = os.CreateTemp("", "badday-replay-"); err != nil {
		return nil, err
	}
	_ = os.Remove(d.parts.Name()) // now, so that a kill leaves nothing; Windows waits for close
	defer func() {
		if err != nil {
			d.close()
		}
	}()

	sift, judge := assert.NewJudge(sc.Checks, sc.Finish()), assert.NewJudge(sc.Checks, sc.Finish())
	parts, written, seen := bufio.NewWriterSize(d.parts, 1<<20), int64(0), false
	d.facts, err = source(func(s *results.Session) {
		if seen = true; onlyFailing {
			sift.Add(s)
		}
		p, replayed := partOf(s), !onlyFailing || len(s.Score.Offences) > 0
		if d.remember(p, replayed); !replayed {
			return
		}
		judge.Add(s)
		text, _ := json.Marshal(p) // it has only strings and whole numbers
		_, _ = parts.Write(text)   // Flush gives the error
		from, to := s.Span()
		d.sessions = append(d.sessions, entry{s.N, from.UnixNano(), to.UnixNano(), written, int64(len(text))})
		written += int64(len(text))
	})
	switch {
	case err != nil:
		return nil, err
	case !seen:
		return nil, errors.New("no call in the log belongs to a session; name that column under log.columns in the scenario")
	case d.sessions == nil:
		return nil, errors.New("no session in the log broke a check; leave out --only failing to replay them all")
	}
	if err := parts.Flush(); err != nil {
		return nil, fmt.Errorf("%w; make room, or set TMPDIR to a folder on another disk", err)
	}
	d.before = judge.Summary(d.facts)
	slices.SortStableFunc(d.sessions, func(a, b entry) int { return a.n - b.n })
	for _, h := range d.tools {
		// Beyond the start, so that a draw does not depend on the order of reading.
		slices.SortFunc(h.takes, func(a, b take) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Took, b.Took), cmp.Compare(a.Status, b.Status), cmp.Compare(a.Loss, b.Loss))
		})
	}
	return d, nil
}

func (d *day) close() { _, _ = d.parts.Close(), os.Remove(d.parts.Name()) }

// remember adds a session's calls to their tools' history.
func (d *day) remember(p *part, replayed bool) {
	if replayed && p.Prompts == nil {
		d.promptless++
	}
	for tool, own := range p.Calls {
		h := d.tools[tool]
		if h == nil {
			h = new(history)
			d.tools[strings.Clone(tool)] = h
		}
		for _, c := range own {
			// A sound agent may have no need of the day's escalations.
			if h.takes = append(h.takes, c.take); !replayed || c.call.Role == results.Escalation {
				continue
			}
			h.matters, h.unconfirmed = h.matters || c.Write || c.spoilt(), h.unconfirmed || c.unconfirmed()
			if c.Done && c.call.Effect == results.Unknown && (c.Loss != "" || c.Status != 0) {
				d.presumed++
			}
		}
	}
}

func (d *day) part(e entry) (*part, error) {
	text, p := make([]byte, e.length), new(part)
	if _, err := d.parts.ReadAt(text, e.at); err != nil {
		return nil, err
	}
	return p, json.Unmarshal(text, p)
}

// draw picks among the calls that came nearest to a time.
func (h *history) draw(seed int64, req *exchange.Request, at int64) take {
	const nearest = 50
	middle, _ := slices.BinarySearchFunc(h.takes, at, func(t take, at int64) int { return cmp.Compare(t.Start, at) })
	from, to := middle, middle
	for to-from < min(nearest, len(h.takes)) {
		if to == len(h.takes) || from > 0 && at-h.takes[from-1].Start < h.takes[to].Start-at {
			from--
		} else {
			to++
		}
	}
	random := rand.New(rand.NewPCG(uint64(seed)+xxhash.Sum64String(req.Tool), uint64(req.N)<<32|uint64(req.Nth)))
	return h.takes[from+random.IntN(to-from)]
}

func (e entry) took() time.Duration { return time.Duration(e.to - e.from) }
