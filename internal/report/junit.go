package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Cases  []junitCase `xml:"testcase"`
	Output string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// junit writes a test case for each check. An inconclusive one is an error,
// since CI shows a skipped test as green.
func (v *view) junit(w io.Writer) error {
	checks, verdict := v.Checks, v.Summary.Verdict
	if len(checks) == 0 || checks[0].Verdict != verdict {
		// No check carries the verdict, and the file must not be greener than it.
		checks = append(slices.Clone(checks), checkOf(results.Check{Name: "verdict", Verdict: verdict, Detail: v.Word + " " + v.title()}))
	}
	suite := junitSuite{Output: printed(v.print), junitCounts: junitCounts{
		Name: cmp.Or(v.Name, "badday"), Tests: len(checks), Time: fmt.Sprintf("%.3f", v.Summary.Seconds)}}
	for _, c := range checks {
		test := junitCase{Name: c.Name, Class: "badday." + suite.Name}
		problem := &junitProblem{Message: c.Detail, Type: strings.ToLower(c.Word), Text: printed(func(s screen) {
			s.say("Measured:", join("; ", c.Measured, c.Rule))
			s.say("Cause:", c.Detail)
			s.say(c.Remedy+":", c.Fix)
			s.witness(c, saidBytes)
		})}
		if c.Verdict == results.Fail {
			test.Failure, suite.Failures = problem, suite.Failures+1
		} else if c.Verdict != results.Pass {
			test.Error, suite.Errors = problem, suite.Errors+1
		}
		suite.Cases = append(suite.Cases, test)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
