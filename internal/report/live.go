package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// Progress is how a run stands. Left and Planned are 0 where they are not known.
type Progress struct {
	Elapsed, Left            time.Duration
	InFlight, Ended, Planned int
	Summary                  results.Summary
}

// Live shows a run as it goes: redrawn in place on a terminal, and elsewhere as
// a plain line now and then.
type Live struct {
	look func() screen // asked each time, since a terminal can be resized

	mu      sync.Mutex
	closed  bool
	drawn   int           // lines on the terminal
	next    time.Duration // when the next plain line is due
	failing int           // checks, at the last plain line
}

// Plain lines come a tenth of the time so far apart, within these bounds. CI
// services end a job that is silent for ten minutes.
const (
	shortestPause = 10 * time.Second
	longestPause  = 5 * time.Minute
)

// NewLive makes a view that writes to w.
func NewLive(w io.Writer) *Live {
	return &Live{look: func() screen { return screenOf(w) }, next: shortestPause}
}

// Update shows how the run stands now.
func (l *Live) Update(p Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch s := l.look(); {
	case l.closed:
	case s.width > 0:
		l.draw(s, p)
	default:
		l.log(s, p)
	}
}

// Close clears the view, to make room for the verdict.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.redraw(l.look(), nil)
}

func (l *Live) draw(s screen, p Progress) {
	var checks []check
	for _, given := range p.Summary.Checks {
		c := checkOf(given)
		if c.Verdict == results.Inconclusive {
			c.Word = "open" // more evidence is on its way
		}
		checks = append(checks, c)
	}
	head := join("  ", s.paint(clip(p.Summary.Name, nameBytes), bold), p.bar(s), p.times())
	lines := append([]string{head, "  " + p.sessions()}, s.standings(checks)...)
	l.redraw(s, lines[:min(len(lines), max(s.height-1, 1))])
}

// redraw replaces the lines on the terminal. Wrapping is off meanwhile, so that
// each line takes one row however narrow the terminal is. Erasing comes last,
// or the view would flicker, and tmux would keep each frame in its history.
func (l *Live) redraw(s screen, lines []string) {
	up, frame := "", ""
	if l.drawn > 0 {
		up = fmt.Sprintf("\x1b[%dF", l.drawn)
	} else if lines == nil {
		return
	}
	for _, text := range lines {
		frame += text + "\x1b[K\n"
	}
	l.drawn = len(lines)
	fmt.Fprint(s, up, "\x1b[?7l", frame, "\x1b[?7h\x1b[J")
}

func (l *Live) log(s screen, p Progress) {
	var failing []string
	for _, c := range p.Summary.Checks {
		if c.Verdict == results.Fail {
			failing = append(failing, fmt.Sprintf("%s (%s)", Line(c.Name), Line(c.Measured)))
		}
	}
	if p.Elapsed < l.next && len(failing) <= l.failing {
		return
	}
	l.next, l.failing = p.Elapsed+min(max(p.Elapsed/10, shortestPause), longestPause), max(l.failing, len(failing))
	standing := "nothing has failed so far"
	if failing != nil {
		standing = "failing: " + strings.Join(failing, ", ")
	}
	fmt.Fprintln(s, join(": ", Line(p.Summary.Name), join("; ", p.times(), p.sessions(), standing)))
}

func (p Progress) times() string {
	text := clock(p.Elapsed.Round(time.Second)) + " elapsed"
	if p.Left > 0 {
		text += ", " + clock(max(p.Left.Round(time.Second), time.Second)) + " left"
	}
	return text
}

func (p Progress) sessions() string {
	ended := prose.Count(p.Ended, "session")
	if p.Planned > 0 {
		ended = fmt.Sprint(p.Ended, " of ", prose.Count(p.Planned, "session"))
	}
	return fmt.Sprintf("%s ended, %d in flight", ended, p.InFlight)
}

func (p Progress) bar(s screen) string {
	cells := min(s.width/4, 24)
	var done float64
	switch {
	case p.Planned > 0:
		done = min(float64(p.Ended)/float64(p.Planned), 1)
	case p.Left > 0:
		done = p.Elapsed.Seconds() / (p.Elapsed + p.Left).Seconds()
	default:
		return ""
	}
	full := int(done * float64(cells))
	return fmt.Sprintf("%s%s %d%%", strings.Repeat("█", full), s.paint(strings.Repeat("░", cells-full), dim), int(done*100))
}
