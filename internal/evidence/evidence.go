// Package evidence opens what users hand in to be judged: saved runs, or production logs.
package evidence

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Open opens saved runs or production logs, and gives the scenario to judge
// them by: the named one, or else the runs' own or the default.
func Open(paths []string, scenario string, stdin io.Reader) (_ results.Source, sc *scenarios.Scenario, err error) {
	if i := slices.IndexFunc(paths, results.IsRun); i >= 0 {
		if other := slices.IndexFunc(paths, func(path string) bool { return !results.IsRun(path) }); other >= 0 {
			return nil, nil, fmt.Errorf("%s is a saved run and %s is not; check runs and logs apart", paths[i], paths[other])
		}
		sc, err = scenarioFor(paths[0], scenario)
		return results.Open(paths...), sc, err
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
	header, err := results.Header(run)
	if err != nil {
		return nil, err
	}
	own, err := scenarios.Parse(filepath.Join(run, results.ScenarioFile), string(header.Scenario))
	if err != nil || name == "" {
		return own, err
	}
	sc, err := scenarios.Load(name)
	if err == nil {
		sc.Goal = cmp.Or(sc.ForLog().Goal, own.Goal)
	}
	return sc, err
}
