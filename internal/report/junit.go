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
func (r *Report) junit(w io.Writer) error {
	checks := r.Summary.Checks
	overall := r.Summary.Verdict
	if !slices.ContainsFunc(checks, func(c results.Check) bool { return c.Verdict == overall }) {
		// No check carries the verdict, and the file must not be greener than it.
		checks = append(slices.Clone(checks), results.Check{Name: "verdict", Verdict: overall, Detail: join(" ", word(overall), r.title())})
	}

	var printed strings.Builder
	r.Print(&printed)
	suite := junitSuite{Output: printed.String(), junitCounts: junitCounts{
		Name: cmp.Or(line(r.Summary.Name), "badday"), Tests: len(checks), Time: fmt.Sprintf("%.3f", r.Summary.Seconds)}}
	for _, c := range checks {
		test := junitCase{Name: line(c.Name), Class: "badday." + suite.Name}
		switch c.Verdict {
		case results.Pass:
		case results.Fail:
			test.Failure = r.junitProblem(c)
			suite.Failures++
		default:
			test.Error = r.junitProblem(c)
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, test)
	}

	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (r *Report) junitProblem(c results.Check) *junitProblem {
	var text strings.Builder
	s := screen{Writer: &text}
	s.say("Measured:", join("; ", c.Measured, c.Rule))
	s.say("Cause:", c.Detail)
	s.say(remedy(c)+":", c.Fix)
	if t := r.Digest.witness(c); t != nil {
		r.printWitness(s, t, c.Name, saidBytes)
	}
	return &junitProblem{Message: line(c.Detail), Type: strings.ToLower(word(c.Verdict)), Text: text.String()}
}
