package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/badday/badday/results"
)

// A place is a file's index and a line in it, so that places sort as the input ran.
type place int64

const lineBits = 40

func (l *load) where(at place) string {
	if line := at & (1<<lineBits - 1); line > 0 {
		return fmt.Sprintf("%s:%d", l.files[at>>lineBits], line)
	}
	return l.files[at>>lineBits]
}

type problem struct {
	at  place
	err error
}

// A refusal ends the reading, since any result would be a guess or take too long.
type refusal struct {
	error
	placed bool // it names its file and line
}

func refuse(format string, args ...any) error { return refusal{error: fmt.Errorf(format, args...)} }

// skip records input that cannot be read. It gives an error if that is a refusal.
func (l *load) skip(at place, err error) error {
	const named = 5
	if err == nil {
		return nil
	}
	if r := new(refusal); errors.As(err, r) {
		if !r.placed {
			err = refusal{fmt.Errorf("%s: %w", l.where(at), err), true}
		}
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipped++
	l.problems = append(l.problems, problem{at, err})
	slices.SortStableFunc(l.problems, func(a, b problem) int { return cmp.Compare(a.at, b.at) })
	l.problems = l.problems[:min(len(l.problems), named)]
	return nil
}

func (l *load) unread() (doubts []string) {
	for _, p := range l.problems {
		doubts = append(doubts, fmt.Sprintf("%s cannot be read: %v", l.where(p.at), p.err))
	}
	if more := l.skipped - len(l.problems); more > 0 {
		doubts = append(doubts, fmt.Sprintf("%d more rows cannot be read; mend those that are named, then check again", more))
	}
	return doubts
}

// gaps counts what traces show to be missing from them.
type gaps struct {
	executed  int // tool spans
	requested int // traces in which the model asked for a tool and none is recorded
	example   string
	startless int
}

func (g *gaps) add(other gaps) {
	*g = gaps{g.executed + other.executed, g.requested + other.requested, cmp.Or(g.example, other.example), g.startless + other.startless}
}

func (g *gaps) tell(f *results.Facts) {
	if g.requested > 0 {
		text := fmt.Sprintf("in %d traces the model asked for a tool, such as %.60q, but no span shows one running, so none is counted; "+
			"instrument the agent's framework as well as its model client", g.requested, g.example)
		if g.executed == 0 {
			f.Doubts = append(f.Doubts, text)
		} else {
			f.Notes = append(f.Notes, text)
		}
	}
	if g.startless > 0 {
		f.Doubts = append(f.Doubts, fmt.Sprintf("%d runs have an end but no start; export whole traces", g.startless))
	}
}
