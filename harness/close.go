package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// Close waits for late calls, stops the agent and the tools, and saves the
// report. An error means that there is no verdict.
func (s *Stage) Close() (*report.Report, error) {
	stopped := s.awaitQuiet()
	s.sample(true)
	s.leavePeers()
	s.halt(nil)
	s.stopWork()
	end := s.clock.now()
	s.Sync()
	s.log.metrics.Linger(s.caller, func() results.Totals {
		r, _ := Judge(results.Open(s.dir), s.scenario, nil) // the verdict's own reading reports an error
		return cmp.Or(r, &report.Report{}).Summary.Totals
	})
	s.shutDown()
	s.sessions.sweep(0)
	s.log.addNow(results.Event{End: &results.End{Time: end, Stopped: stopped}})
	if err := s.log.close(); err != nil {
		return nil, err
	}
	facts := s.log.assembler.Close()
	facts.Doubts = append(facts.Doubts, results.ShardDoubts(s.header)...)
	r := s.review.report(facts)
	if s.sessions.reopened { // some were judged too early, so judge the log again
		var err error
		if r, err = Judge(results.Open(s.dir), s.scenario, nil); err != nil {
			return nil, err
		}
	}
	r.Dir = s.dir
	r.Suggest("", s.dir)
	return r, r.Save()
}

// awaitQuiet waits until every session is sealed, and gives the reason if the
// run did not get that far.
func (s *Stage) awaitQuiet() (stopped string) {
	drain := s.scenario.Drain.D()
	patience := max(6*drain, 30*time.Second)
	for deadline := time.Now().Add(patience); s.load.Err() == nil; pause.For(s.load, beat/10) {
		s.sessions.sweep(drain)
		_, _, open, lastCall := s.sessions.state()
		switch quiet, late := time.Since(lastCall) >= drain, time.Now().After(deadline); {
		case quiet && (open == 0 || late):
			return ""
		case late:
			return fmt.Sprintf("the agent was still making calls %v after the last session ended, so later ones went unseen; raise `drain`, or have the agent stop when its user is gone", patience)
		}
	}
	if cause := context.Cause(s.load); !errors.Is(cause, s.load.Err()) {
		return cause.Error()
	}
	if s.options.Serve {
		return "" // a signal is how serving ends
	}
	return "the run was interrupted; run it again to its end"
}

// stopWork stops the agent first, so that it meets no failure of ours.
func (s *Stage) stopWork() {
	if s.agent != nil {
		s.agent.stop()
	}
	s.stop()
}

func (s *Stage) shutDown() {
	if s.server != nil {
		s.server.close()
	}
	close(s.closed)
	s.background.Wait()
}
