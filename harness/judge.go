package harness

import (
	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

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
