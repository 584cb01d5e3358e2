package harness

import (
	"fmt"
	"time"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/scenarios"
)

// progress feeds the live view, if there is one.
type progress struct {
	stage *Stage
	live  *report.Live
	shown time.Time
}

func newProgress(s *Stage) *progress {
	p := &progress{stage: s, shown: time.Now()}
	if w := s.options.Progress; w != nil {
		fmt.Fprintf(w, "%s: tools at %s, results in %s\n", report.Plain(s.scenario.Name), s.URL(), report.Plain(s.dir))
		p.live = report.NewLive(w)
	}
	return p
}

func (p *progress) update() {
	if p.live == nil || time.Since(p.shown) < time.Second {
		return
	}
	s, o := p.stage, p.stage.options
	p.shown = time.Now()
	state := report.Progress{Elapsed: p.shown.Sub(s.header.Start), Summary: s.review.judge.Summary(&s.log.assembler.Facts)}
	state.InFlight, state.Ended, _, _ = s.sessions.state()
	if load := s.driven.Load(); load != nil {
		shards := max(o.Shards, 1)
		state.Planned = (load.Count() + shards - 1 - o.Shard) / shards
		if state.Left = max(load.Length()-state.Elapsed, 0); load.Length() == 0 && state.Ended > 0 {
			state.Left = time.Duration(float64(state.Elapsed) * float64(state.Planned-state.Ended) / float64(state.Ended))
		}
	}
	p.live.Update(state)
}

// Expect tells the live view how many sessions will be played.
func (s *Stage) Expect(sessions int) { s.driven.Store(&scenarios.Traffic{Sessions: sessions}) }

func (p *progress) close() {
	if p.live != nil {
		p.live.Close()
	}
}
