// Package watch judges live traces for each version of an agent, and answers
// rollout gates.
//
// A trace is never known to be whole: a child can follow its root, and a
// conversation can go on in another trace. So the watch keeps the spans of each
// version's latest traces, and judges them afresh whenever a gate is asked.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/metrics"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Options says where to listen, and where to keep what was seen.
type Options struct {
	Listen              string
	Out                 string        // a watch goes on with what an earlier one left there
	Token               string        // if set, every request but /healthz must bear it
	Stale               time.Duration // a version with no session for this long has no traffic
	Baseline, Candidate string        // the versions to compare at the end, if any
}

// A watch takes in traces and answers gates. It is safe for concurrent use.
type watch struct {
	Options
	metrics *metrics.Metrics
	reading chan struct{} // bounds the requests held in memory
	judging sync.Mutex    // as it does the gates

	mu      sync.Mutex
	store   *store
	journal *journal
}

// Run watches until the context ends, then judges what it holds and saves the report.
func Run(ctx context.Context, sc *scenarios.Scenario, o Options, progress io.Writer) (*report.Report, error) {
	if o.Baseline == o.Candidate && o.Candidate != "" || (o.Baseline == "") != (o.Candidate == "") {
		return nil, errors.New("--baseline and --candidate must be two different versions")
	}
	listener, err := listen(o.Listen, o.Token)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	w, err := open(sc, o, bounds{limits.OTLPBytes, limits.OpenTraces, limits.OpenBytes, limits.WatchTraces, limits.WatchBytes})
	if err != nil {
		return nil, err
	}
	defer w.close()
	dir := filepath.Dir(w.journal.path)
	fmt.Fprintf(progress, "watch: traces at http://%s/v1/traces, kept in %s\n", listener.Addr(), report.Plain(dir))
	server := &http.Server{Handler: w.handler(), ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	defer server.Close() // an exporter sends again what was not acknowledged
	ended := make(chan error, 2)
	go func() { ended <- server.Serve(listener) }()
	go func() { ended <- w.keep(ctx) }()
	if err := <-ended; err != nil {
		return nil, err
	}
	if wait := w.untilAllCount(); wait > 0 {
		fmt.Fprintln(progress, "watch: waiting a few seconds for the last traces to count")
		time.Sleep(wait)
	}
	r := w.conclude()
	r.Dir = dir
	return r, r.Save()
}

// listen refuses an open address before it binds to it.
func listen(address, token string) (net.Listener, error) {
	if strings.HasPrefix(address, ":") { // every interface has to be asked for by name
		address = "127.0.0.1" + address
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; write an address like 127.0.0.1:4318", err)
	}
	if !at.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("%s is open to other machines, which could forge a pass; set BADDAY_TOKEN or --token", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; stop what holds that address, or choose another", err)
	}
	return listener, nil
}

func open(sc *scenarios.Scenario, o Options, b bounds) (*watch, error) {
	tools, err := sc.Toolset(nil)
	if err != nil {
		return nil, err
	}
	w := &watch{Options: o, metrics: metrics.New(), reading: make(chan struct{}, 4)}
	w.store = &store{bounds: b, byID: map[string]*trace{}, meter: func(*results.Session) {},
		scenario: sc.ForLog(), logs: logs.Options{Mapping: sc.Log, Label: tools.LabelLogged}, timeout: cmp.Or(sc.Agent.Timeout.D(), 2*time.Minute)}
	if w.journal, err = openJournal(o.Out, w.store); err != nil {
		return nil, err
	}
	w.store.meter = w.metrics.Session // only now, so that a restart does not count old sessions as new traffic
	return w, nil
}

// keep counts traces as they come due, until the context ends or the folder can
// no longer be written.
func (w *watch) keep(ctx context.Context) (err error) {
	for tick := time.Tick(time.Second); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		w.mu.Lock()
		w.store.settle(time.Now())
		err = w.journal.trim(w.store)
		w.mu.Unlock()
	}
	return err
}

// untilAllCount gives the time until the spans that have come so far are due.
func (w *watch) untilAllCount() (wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range slices.Concat(w.store.open, w.store.counted) {
		wait = max(wait, time.Until(t.due))
	}
	return min(wait, patience) // a journal's times may be another clock's
}

func (w *watch) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.journal.file.Close()
}

// record keeps an entry, on disk first: what was acknowledged outlives a crash.
// The caller holds the lock.
func (w *watch) record(e entry) error {
	e.At = time.Now()
	err := w.journal.append(e)
	if err != nil && e.Lost == "" {
		e = entry{At: e.At, Lost: err.Error()}
	}
	w.store.take(e)
	return err
}
