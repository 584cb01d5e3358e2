package harness

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

const scenarioFile = "scenario.yaml"

// A review folds sessions into a report, wherever they come from.
type review struct {
	judge  *assert.Judge
	digest *report.Digest
	each   func(*results.Session)
	fresh  bool // a session has come since the last summary
}

func newReview(sc *scenarios.Scenario, each func(*results.Session)) *review {
	return &review{judge: assert.NewJudge(sc.Checks, sc.Finish()), digest: report.NewDigest(), each: each}
}

func (v *review) add(s *results.Session) {
	v.fresh = true
	v.judge.Add(s)
	v.digest.Add(s)
	if v.each != nil {
		v.each(s)
	}
}

func (v *review) report(facts *results.Facts) *report.Report {
	return &report.Report{Summary: v.judge.Summary(facts), Digest: v.digest}
}

// Judge holds evidence to a scenario's checks. Each, if set, gets every session
// with its score. The report is not saved.
func Judge(source results.Source, sc *scenarios.Scenario, each func(*results.Session)) (*report.Report, error) {
	v := newReview(sc, each)
	facts, err := source(v.add)
	if err != nil {
		return nil, err
	}
	return v.report(facts), nil
}

// Evidence opens saved runs or production logs, and gives the scenario to judge
// them by: the named one, or else the runs' own or the default.
func Evidence(paths []string, scenario string, stdin io.Reader) (_ results.Source, sc *scenarios.Scenario, err error) {
	runs := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !results.IsRun(path) })
	if len(runs) > 0 && len(runs) < len(paths) {
		other := paths[slices.IndexFunc(paths, func(path string) bool { return !results.IsRun(path) })]
		return nil, nil, fmt.Errorf("%s is a saved run and %s is not; check runs and logs apart", runs[0], other)
	}
	if len(runs) > 0 {
		sc, err = scenarioFor(runs[0], scenario)
		return results.Open(runs...), sc, err
	}
	if sc, err = scenarios.Load(cmp.Or(scenario, scenarios.Default)); err != nil {
		return nil, nil, err
	}
	tools, err := sc.Toolset(nil)
	if err != nil {
		return nil, nil, err
	}
	return logs.Open(paths, logs.Options{Mapping: sc.Log, Label: tools.LabelLogged, Stdin: stdin}), sc.ForLog(), nil
}

// scenarioFor gives the named scenario, or the run's own. The run's goal stays
// with the run's prompts, unless the named one sets another.
func scenarioFor(run, name string) (*scenarios.Scenario, error) {
	own, err := ScenarioOf(run)
	if err != nil || name == "" {
		return own, err
	}
	sc, err := scenarios.Load(name)
	if err == nil {
		sc.Goal = cmp.Or(sc.ForLog().Goal, own.Goal)
	}
	return sc, err
}

// ScenarioOf gives the scenario that a saved run's log holds.
func ScenarioOf(dir string) (*scenarios.Scenario, error) {
	header, err := results.Header(dir)
	if err != nil {
		return nil, err
	}
	return scenarios.Parse(filepath.Join(dir, scenarioFile), string(header.Scenario))
}

// Suggest gives the report the commands that show and rerun one of the sessions
// in these runs or logs, as judged by the named scenario or else their own.
func Suggest(r *report.Report, scenario string, paths ...string) {
	var words []string
	if scenario != "" {
		words = append(words, "--scenario", Quote(scenario))
	}
	for _, path := range paths {
		words = append(words, Quote(path))
	}
	if slices.Contains(paths, "-") {
		return
	}
	header, err := results.Header(paths[0])
	show := "badday show " + strings.Join(words, " ") + " "
	if err != nil || header.Origin != results.Driven || len(paths) > 1 && header.Shards == 0 {
		r.Show = func(s *results.Session) string { return show + Quote(s.ID) }
		return
	}
	r.Show = func(s *results.Session) string { return fmt.Sprint(show, s.N) }
	if header.Replay {
		return
	}
	r.Rerun = func(s *results.Session) string {
		command := fmt.Sprintf("badday run %s --session %d", Quote(filepath.Join(paths[0], scenarioFile)), s.N)
		if from, _ := s.Span(); slices.ContainsFunc(header.Rules, func(rule results.Rule) bool { return rule.From+rule.Until > 0 }) {
			command += fmt.Sprint(" --at ", from.Sub(header.Start).Round(time.Millisecond))
		}
		return command
	}
}

// Quote gives text as one word of a shell command.
func Quote(text string) string {
	if plain, _ := regexp.MatchString(`^[\w./:@%+=,-]+$`, text); plain {
		return text
	}
	if runtime.GOOS == "windows" { // where no file name holds a double quote
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
