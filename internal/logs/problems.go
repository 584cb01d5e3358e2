package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A place is a line of a file. In a binary file, records count as lines.
type place struct {
	name       string
	file, line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.name, p.line) }

// A refusal ends the reading, since any result would be a guess or take too long.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

type problem struct {
	place
	err error
}

// problems collects the input that cannot be read. Whichever worker finds them
// first, those that are named are the first in the files.
type problems struct {
	mu               sync.Mutex
	refused, skipped []problem // the first few
	count            int
}

// skip records an error, if there is one.
func (p *problems) skip(at place, err error) {
	const named = 5
	if err == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	list := &p.skipped
	if errors.As(err, new(refusal)) {
		list = &p.refused
	}
	p.count++
	*list = append(*list, problem{at, err})
	slices.SortStableFunc(*list, func(a, b problem) int { return cmp.Or(a.file-b.file, a.line-b.line) })
	*list = (*list)[:min(len(*list), named)]
}

// refusal gives the first, or nil.
func (p *problems) refusal() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) == 0 {
		return nil
	}
	return refuse("%s: %w", p.refused[0].place, p.refused[0].err)
}

func (p *problems) doubts() (doubts []string) {
	for _, skipped := range p.skipped {
		doubts = append(doubts, fmt.Sprintf("%s cannot be read: %v", skipped.place, skipped.err))
	}
	if more := p.count - len(p.skipped); more > 0 {
		doubts = append(doubts, fmt.Sprintf("%d more rows cannot be read; mend those that are named, then check again", more))
	}
	return doubts
}
