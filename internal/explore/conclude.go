package explore

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/process"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A savedFinding is one cause of failure, as summary.json lists it.
type savedFinding struct {
	Check    string        `json:"check"`
	Cause    string        `json:"cause"`
	Sentence string        `json:"sentence"`
	Faults   []inject.Rule `json:"faults"`
	Failed   int           `json:"failed"` // of Reruns
	Reruns   int           `json:"reruns"`
	Seconds  float64       `json:"seconds,omitempty"` // until it was shrunk and confirmed
	File     string        `json:"file"`
}

// conclude turns the report of the raw run into that of the search, and saves it.
func (x *explorer) conclude(r *report.Report) error {
	raw := r.Summary
	r.Summary.Checks, r.Rerun = nil, nil
	found := []savedFinding{}
	table := [][]string{{"Finding", "Reruns failed", "What happens"}}
	for _, f := range slices.SortedFunc(maps.Values(x.findings), func(a, b *finding) int {
		return cmp.Or(min(a.runs-a.failed, 1)-min(b.runs-b.failed, 1), a.size()-b.size(), cmp.Compare(a.check, b.check), cmp.Compare(a.why, b.why))
	}) {
		// What came after its answer may clear a session of a charge, or gaps in the evidence excuse it.
		if raw.Check(f.check).Verdict != results.Fail {
			continue
		}
		saved, err := x.save(f, r.Dir, len(found)+1)
		if err != nil {
			return err
		}
		found, table = append(found, saved), append(table, []string{filepath.Base(saved.File), fmt.Sprintf("%d of %d", f.failed, f.runs), saved.Sentence})
		if r.Summary.Check(f.check).Name == "" {
			r.Digest.Pin(f.check, f.witness)
			r.Summary.Checks = append(r.Summary.Checks, results.Check{
				Name: f.check, Verdict: results.Fail, Value: float64(f.size()), Measured: f.why, Detail: saved.Sentence, Worst: f.witness.ID,
				Fix: raw.Check(f.check).Fix + " Reproduce: badday run " + process.Quote(saved.File),
			})
		}
	}
	r.Summary.Checks = append(r.Summary.Checks, x.searched(raw, len(found)))
	r.Summary.Verdict = r.Summary.Checks[0].Verdict // a finding's, or else that of the coverage
	if len(found) > 0 {
		r.Sections = append(r.Sections, report.Section{Title: "Findings", Text: "Each is a scenario in " + filepath.Join(r.Dir, "findings") + ".", Table: table})
	}
	for _, tool := range slices.Sorted(maps.Keys(x.timeouts)) {
		r.Summary.Notes = append(r.Summary.Notes, fmt.Sprintf("The agent waits about %v for %s.", x.timeouts[tool].Round(100*time.Millisecond), tool))
	}
	if all := len(x.scenario.Prompts); all > x.prompts {
		r.Summary.Notes = append(r.Summary.Notes, fmt.Sprintf("Only the first %d of %d prompts were searched.", x.prompts, all))
	}
	r.Extra = map[string]any{"findings": found, "covered": x.covered}
	return r.Save()
}

// searched is the check that the search went far enough for its silence to mean something.
func (x *explorer) searched(raw results.Summary, found int) results.Check {
	c := results.Check{
		Name: "coverage", Verdict: results.Inconclusive, Value: float64(x.covered.Singles), Limit: float64(x.covered.SinglesPlanned),
		Measured: x.covered.String(), Rule: "every single fault", Detail: "tried " + x.covered.String(),
	}
	// A check may have seen offences that no one session proves: possible duplicates,
	// a run's budget of them, or a request that names two sessions.
	suspected := map[string]bool{"duplicates": raw.Totals.Duplicates+raw.Totals.Possible > 0, "isolation": !raw.Check("isolation").Untested}
	for c := range x.findings {
		suspected[c.check] = true
	}
	unproven := slices.IndexFunc(raw.Checks, func(k results.Check) bool { return suspected[k.Name] && k.Verdict != results.Pass })
	switch evidence := raw.Check("evidence"); {
	case x.blind || raw.Unattributed > 0:
		c.Detail, c.Fix = "calls could not be tied to a session, so no plan could be aimed at them", "Run badday doctor on this scenario."
	case evidence.Name != "":
		c.Detail, c.Fix = evidence.Detail, evidence.Fix
	case x.late && found == 0:
		c.Detail, c.Fix = "calls came after their session's drain, too late for the search", "Raise `drain`."
	case unproven >= 0 && found == 0:
		k := raw.Checks[unproven]
		c.Detail, c.Fix = "no one session proves what "+k.Name+" saw: "+k.Detail, k.Fix
	case !x.triedSingles():
		c.Fix = "Give it longer with --for, or more sessions with --concurrency."
	case 2*x.covered.Missed > x.covered.Singles:
		c.Detail = fmt.Sprintf("%d of %d single faults never struck, since the agent no longer made those calls", x.covered.Missed, x.covered.Singles)
		c.Fix = "See why it stopped making them; a lower --concurrency may keep it up."
	case !x.scenario.Checks.PerSession():
		c.Detail, c.Fix = "no check of this scenario can be broken by one session", "Add one that can, such as duplicates, calls or escalation."
	default:
		c.Verdict = results.Pass
	}
	return c
}

// save writes a finding as a scenario that stands alone.
func (x *explorer) save(f *finding, dir string, number int) (savedFinding, error) {
	detail, _ := f.shownBy(f.witness)
	sentence := fmt.Sprintf("When %v, the %s check fails: %s.", f.plan, f.check, strings.TrimSuffix(detail, "."))
	sessions := confirmations
	if f.failed < f.runs || f.runs == 0 {
		sessions = min(max(measurements, 8*f.runs/max(f.failed, 1)), 5*measurements) // enough that one almost surely fails
		sentence = fmt.Sprintf("%s (seen once, and in %d of %d reruns).", strings.TrimSuffix(sentence, "."), f.failed, f.runs)
	}
	sc := *x.scenario
	sc.Name = fmt.Sprintf("%d-%s", number, f.check)
	sc.Prompts, sc.Faults = sc.Prompts[f.prompt:f.prompt+1], append([]inject.Rule{}, f.rules...)
	sc.Load = scenarios.Traffic{Concurrency: min(sessions, measurements), Sessions: sessions}
	path := filepath.Join(dir, "findings", sc.Name+".yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return savedFinding{}, err
	}
	header := "# " + strings.Join(strings.Fields(report.Plain(sentence)), " ") + "\n"
	return savedFinding{f.check, f.why, sentence, sc.Faults, f.failed, f.runs, f.settled.Seconds(), path}, os.WriteFile(path, append([]byte(header), sc.YAML()...), 0o644)
}
