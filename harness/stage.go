package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// A Stage is a run in progress: the tools are served, the agent is up and the
// log is open. Play or Drive bring the sessions, and Close gives the verdict.
type Stage struct {
	scenario *scenarios.Scenario
	options  Options
	dir      string

	secrets  *setting.Secrets
	tools    *mocktools.Set
	injector *inject.Injector
	names    atomic.Pointer[names]
	sessions *sessions
	server   *server
	agent    *agent // nil under Options.Serve
	peers    peers

	clock  *clock
	log    *recorder
	review *review
	header *results.Run

	// load ends when no more sessions should start, with the reason as its
	// cause; life ends when the tools stop.
	load, life context.Context
	caller     context.Context // as given to Start
	halt       context.CancelCauseFunc
	stop       context.CancelFunc
	closed     chan struct{} // and their last calls are logged
	background sync.WaitGroup
	calls      atomic.Uint64
	tokens     atomic.Int64 // used by a real model
	driven     atomic.Pointer[scenarios.Traffic]
	troubles   sync.Map
	sampling   sync.Mutex
	sampled    bool // for the last time
}

// Start opens the log, serves the tools and brings up the agent. When ctx is
// done the run is interrupted, and Close judges what was seen until then.
func Start(ctx context.Context, sc *scenarios.Scenario, o Options) (_ *Stage, err error) {
	if err := sc.Verify(); err != nil {
		return nil, err
	}
	s := &Stage{caller: ctx, scenario: sc, options: o, secrets: sc.Secrets(), clock: newClock(), closed: make(chan struct{})}
	if s.tools, err = sc.Toolset(s.secrets); err == nil {
		err = s.tools.Ready()
	}
	if err != nil {
		return nil, sc.Locate(err)
	}
	s.injector = inject.New(sc.Faults, sc.Seed, scenarios.Roles(s.tools))
	s.sessions, s.review = newSessions(s), newReview(sc, o.OnSession)
	s.names.Store(newNames(uuid.New()))
	s.load, s.halt = context.WithCancelCause(ctx)
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.open(); err != nil {
		s.halt(err)
		s.stopWork()
		s.shutDown()
		s.discardLog()
		return nil, errors.New(s.secrets.RedactText(sc.Locate(err).Error()))
	}
	s.background.Go(s.keepTime)
	s.background.Go(s.record)
	return s, nil
}

func (s *Stage) open() (err error) {
	sc, o := s.scenario, s.options
	if !o.Serve && o.Agent == nil && sc.Agent.Command == "" && sc.Agent.URL == "" {
		return fmt.Errorf("%s names no agent; pass --agent URL, or add `agent:` with a `command` or a `url` (`badday init` writes one)", sc.Name)
	}
	if s.server, err = listen(s); err != nil {
		return err
	}
	if s.dir, err = results.NewFolder(o.Out, sc.Name); err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(s.dir, results.ScenarioFile)); err == nil {
		return fmt.Errorf("%s already holds a %s, which the run would overwrite; give --out a new folder", s.dir, results.ScenarioFile)
	}
	if s.log, err = newRecorder(s.dir, s.prepare, s.review.add); err != nil {
		s.log = nil
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, results.ScenarioFile), sc.YAML(), 0o644); err != nil {
		return err
	}
	s.header = s.describe()
	s.log.add(results.Event{Run: s.header})
	if err := s.server.serve(); err != nil {
		return err
	}
	if !o.Serve {
		s.agent = newAgent(s)
		if err := s.agent.start(); err != nil {
			return err
		}
	}
	if err := s.meetPeers(); err != nil {
		return err
	}
	// The run's time starts now, however long the agent took to come up.
	s.clock.tick()
	s.header.Start = s.clock.now().Add(-o.Offset)
	s.injector.SetStart(s.header.Start)
	return s.log.drain()
}

// discardLog leaves the folder of a run that never began free for the next try.
func (s *Stage) discardLog() {
	if s.log != nil {
		_, _ = s.log.writer.Discard(), os.Remove(filepath.Join(s.dir, results.ScenarioFile))
	}
}

func (s *Stage) describe() *results.Run {
	sc, o := s.scenario, s.options
	run := &results.Run{
		Format: results.Format, Version: o.Version, Origin: results.Driven, Name: sc.Name, Seed: sc.Seed,
		Shard: o.Shard, Shards: o.Shards, Only: o.Only, Replay: o.Replay, Scenario: sc.JSON(),
	}
	if o.Serve {
		run.Origin = results.Served
	}
	roles := scenarios.Roles(s.tools)
	for _, rule := range sc.Faults {
		run.Rules = append(run.Rules, rule.Describe(roles))
	}
	return run
}

// URL gives the tools' address.
func (s *Stage) URL() string { return s.server.url }

// Dir gives the run's folder.
func (s *Stage) Dir() string { return s.dir }

// Done is closed when no more sessions should start: the run was interrupted,
// the agent died, or the log cannot be written.
func (s *Stage) Done() <-chan struct{} { return s.load.Done() }

// Doubt logs a gap in the evidence, with its next step. It keeps the run from a pass.
func (s *Stage) Doubt(what string) { s.log.add(results.Event{Doubt: what}) }

// Settle waits until the sessions so far are sealed and have reached OnSession.
// If the run ends first or they never go quiet, it ends the run and gives false.
func (s *Stage) Settle() bool {
	if stopped := s.awaitQuiet(); stopped != "" {
		s.halt(errors.New(stopped))
		return false
	}
	s.Sync()
	return true
}

// Sync returns once everything that has happened so far has reached OnEvent.
func (s *Stage) Sync() {
	select {
	case <-s.log.nextDrain():
	case <-s.closed:
	}
}

// trouble logs, once, that the harness itself failed at something.
func (s *Stage) trouble(what string) {
	if _, known := s.troubles.LoadOrStore(what, true); !known {
		s.log.add(results.Event{Trouble: what})
	}
}

// keepTime seals quiet sessions and samples the run, until the tools stop.
func (s *Stage) keepTime() {
	for n := 1; pause.For(s.life, beat); n++ {
		s.sessions.sweep(s.scenario.Drain.D())
		if n%int(time.Second/beat) == 0 {
			s.sample(false)
		}
		s.clock.tick()
	}
}

// sample logs the state of the run. None follows the last, which is taken before
// the agent is stopped: that closes the connections that it has leaked.
func (s *Stage) sample(last bool) {
	s.sampling.Lock()
	defer s.sampling.Unlock()
	if s.sampled {
		return
	}
	s.sampled = last
	inFlight, ended, _, _ := s.sessions.state()
	s.log.add(results.Event{Sample: &results.Sample{
		Time: s.clock.now(), Sessions: inFlight, Peak: int(s.sessions.peak.Load()), Ended: ended, Connections: s.server.connections(),
	}})
}

// record writes and judges events as they come, until the tools stop.
func (s *Stage) record() {
	progress := newProgress(s)
	defer progress.close()
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for told := (time.Time{}); ; {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		case <-s.log.wake:
		}
		if err := s.log.drain(); err != nil {
			s.halt(err)
		}
		if s.options.FailFast && s.review.judge.Failed() {
			s.halt(errors.New("the run stopped at its first failure (--fail-fast); without that flag it runs to its end"))
		}
		if s.options.OnSummary != nil && s.review.fresh && time.Since(told) >= beat {
			s.options.OnSummary(s.review.judge.Summary(&s.log.assembler.Facts))
			s.review.fresh, told = false, time.Now()
		}
		progress.update()
	}
}
