package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Saved compares two saved runs or two logs, by the scenario that open gives for the candidate.
func Saved(paths [2]string, open func(path string) (results.Source, *scenarios.Scenario, error)) (*report.Report, error) {
	pairing, err := pairingOf(paths[Baseline], paths[Candidate])
	if err != nil {
		return nil, err
	}
	baseline, _, badBaseline := open(paths[Baseline])
	candidate, sc, badCandidate := open(paths[Candidate])
	if err := cmp.Or(badBaseline, badCandidate); err != nil {
		return nil, err
	}
	var (
		reports [2]*report.Report
		errs    [2]error
		judged  [2]chan *results.Session
	)
	for side, source := range []results.Source{baseline, candidate} {
		judged[side] = make(chan *results.Session, 64)
		go func() {
			defer close(judged[side])
			reports[side], errs[side] = harness.Judge(source, sc, func(s *results.Session) { judged[side] <- s })
		}()
	}
	// The sides take turns, so that no session waits long for its twin.
	c := New(sc, pairing)
	for more := true; more; {
		more = false
		for side := range judged {
			if s, ok := <-judged[side]; ok {
				c.Add(Side(side), s)
				more = true
			}
		}
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if c.mismatch > 0 { // as in replays of two logs
		return nil, fmt.Errorf("the runs differ in more than the agent: session %d has different prompts; run both versions on one scenario or log", c.mismatch)
	}
	summaries := [2]results.Summary{reports[Baseline].Summary, reports[Candidate].Summary}
	return c.Result(Evidence{Names: paths, Summaries: summaries}).Into(reports[Candidate]), nil
}

// pairingOf refuses evidence of two kinds or two scenarios.
func pairingOf(baseline, candidate string) (Pairing, error) {
	if baseline == "-" && candidate == "-" {
		return 0, errors.New("standard input can be only one of the two logs")
	}
	if SameFile(baseline, candidate) {
		return 0, fmt.Errorf("%s is on both sides, and nothing is worse than itself; give the runs or logs of two versions", candidate)
	}
	for _, path := range []string{baseline, candidate} {
		if inner := filepath.Join(path, "candidate"); results.IsRun(inner) {
			return 0, fmt.Errorf("%s is a canary, which holds two runs; give %s or %s", path, filepath.Join(path, "baseline"), inner)
		}
	}
	if !results.IsRun(baseline) && !results.IsRun(candidate) {
		return Unpaired, nil
	}
	before, badBefore := results.Header(baseline)
	after, badAfter := results.Header(candidate)
	switch err := cmp.Or(badBefore, badAfter); {
	case err != nil:
		return 0, fmt.Errorf("compare takes two saved runs or two logs: %w", err)
	case before.Origin != after.Origin:
		return 0, fmt.Errorf("%s comes from badday %s and %s from badday %s; compare two of one kind", baseline, before.Origin, candidate, after.Origin)
	case before.Origin == results.Driven && before.Seed == after.Seed:
		return Paired, alike(before.Scenario, after.Scenario)
	}
	return Unpaired, alike(before.Scenario, after.Scenario)
}

// SameFile reports whether two paths name one file or folder.
func SameFile(a, b string) bool {
	one, badOne := os.Stat(a)
	other, badOther := os.Stat(b)
	return badOne == nil && badOther == nil && os.SameFile(one, other)
}

// alike refuses two saved scenarios that set their agents different tasks or
// press them unequally, and names the first difference. Anything else may differ.
func alike(baseline, candidate []byte) error {
	var values [2]map[string]string
	for side, scenario := range [][]byte{baseline, candidate} {
		values[side] = map[string]string{}
		for _, section := range []string{"prompts", "tools", "model", "faults", "load.concurrency", "load.rate", "load.stages"} {
			flatten(values[side], section, gjson.GetBytes(scenario, section))
		}
	}
	for _, path := range append(slices.Sorted(maps.Keys(values[Baseline])), slices.Sorted(maps.Keys(values[Candidate]))...) {
		if before, after := values[Baseline][path], values[Candidate][path]; before != after {
			return fmt.Errorf("the runs differ in more than the agent: %s is %.200s in the baseline and %.200s in the candidate; run both versions with one scenario",
				path, cmp.Or(before, "absent"), cmp.Or(after, "absent"))
		}
	}
	return nil
}

// flatten lists each plain value by its dotted path.
func flatten(into map[string]string, path string, v gjson.Result) {
	if v.Type == gjson.JSON {
		for key, inner := range v.ForEach {
			flatten(into, path+"."+key.String(), inner)
		}
	} else if v.Type != gjson.Null {
		into[path] = v.Raw
	}
}
