package logs

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	json "github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

const written = fSeconds // the fields before this one; the rest are other spellings of them

// A line is one row to write: its time, and its fields as text.
type line struct {
	time time.Time
	text [written]string
}

// A Writer exports one session. One with no ID holds unattributed calls.
type Writer func(*results.Session) error

// LinesWriter writes the plain log as JSON Lines.
func LinesWriter(out io.Writer) Writer {
	var text []byte
	return func(s *results.Session) error {
		text = text[:0]
		for _, l := range lines(s) {
			text = l.appendJSON(text)
		}
		_, err := out.Write(text)
		return err
	}
}

// CSVWriter writes the plain log as CSV whose cells a spreadsheet never takes for formulas.
func CSVWriter(out io.Writer) Writer {
	w := csv.NewWriter(struct{ io.Writer }{out}) // so that a flush does not reach a buffer that out may be
	_ = w.Write(mainNames()[:written])           // an error stays until it is asked for
	return func(s *results.Session) error {
		for _, l := range lines(s) {
			for f, value := range l.text {
				if !field(f).literal() && field(f) != fStatus {
					l.text[f] = cell(value)
				}
			}
			_ = w.Write(l.text[:])
		}
		w.Flush()
		return w.Error()
	}
}

// literal reports whether the field is written as it stands, being a number, a flag or an object.
func (f field) literal() bool {
	switch f {
	case fTurn, fArgs, fMillis, fCopy, fRetryAfter, fEscalated, fInput, fOutput:
		return true
	}
	return false
}

func (l *line) appendJSON(to []byte) []byte {
	mark := byte('{')
	for f := range written {
		value := l.text[f]
		if value == "" {
			continue
		}
		to = append(gjson.AppendJSONString(append(to, mark), fieldNames[f][0]), ':')
		if mark = ','; f.literal() || f == fResult || f == fStatus && value[0] <= '9' {
			to = append(to, value...)
		} else {
			to = gjson.AppendJSONString(to, value)
		}
	}
	return append(to, "}\n"...)
}

func lines(s *results.Session) (all []*line) {
	add := func(at time.Time, turn int, text [written]string) {
		text[fTime], text[fSession], text[fVersion] = at.UTC().Format(time.RFC3339Nano), s.ID, s.Version
		if len(s.Turns) > 1 || len(s.Turns) == 1 && len(s.Turns[0].Faults) > 0 {
			text[fTurn] = strconv.Itoa(turn + 1)
		}
		all = append(all, &line{at, text})
	}
	for i, t := range s.Turns {
		if t.Prompt != "" {
			add(t.Start, i, [written]string{fPrompt: t.Prompt})
			for _, fault := range t.Faults {
				if fault.Kind == Resend {
					add(t.Start.Add(fault.For), i, [written]string{fPrompt: t.Prompt})
				}
			}
		}
	}
	for i := range s.Calls {
		add(s.Calls[i].Start, s.Calls[i].Turn, callFields(&s.Calls[i]))
	}
	for i, t := range s.Turns {
		if t.Ending != results.Unseen {
			add(t.End(), i, [written]string{fStatus: string(t.Ending), fError: t.Error, fAnswer: t.Answer, fEscalated: strconv.FormatBool(t.Escalated)})
		}
	}
	slices.SortStableFunc(all, func(a, b *line) int { return a.time.Compare(b.time) })
	return all
}

func callFields(c *results.Call) [written]string {
	text := [written]string{
		fTool: c.Tool, fArgs: oneLine(c.Args), fMillis: millis(c.Took), fStatus: statusOf(c), fKey: c.Key,
		fResult: oneLine(c.Result), fResultID: c.ResultID, fIdentity: c.Identity, fError: c.Error,
	}
	if c.Role == results.Write || c.Role == results.Escalation {
		text[fEffect] = cmp.Or(string(c.Effect), noEffect)
	}
	if c.Copy {
		text[fCopy] = "true"
	}
	if c.RetryAfter > 0 {
		text[fRetryAfter] = millis(c.RetryAfter)
	}
	if c.Usage != nil {
		text[fInput], text[fOutput] = strconv.Itoa(c.Usage.Input), strconv.Itoa(c.Usage.Output)
		if !c.Usage.Real {
			text[fModel] = "mock"
		}
	}
	return text
}

func statusOf(c *results.Call) string {
	switch {
	case c.Fate == results.Left || c.Fate == results.Held:
		return "timeout"
	case c.Fate != results.Delivered:
		return string(c.Fate)
	case c.Partial:
		return "partial"
	case c.Status == http.StatusOK:
		return "ok"
	case c.Status == 0:
		return ""
	}
	return strconv.Itoa(c.Status)
}

// millis never gives three decimals, which some countries read as thousands.
func millis(d time.Duration) string {
	if d%time.Millisecond == 0 {
		return strconv.FormatInt(d.Milliseconds(), 10)
	}
	return strconv.FormatFloat(float64(d)/1e6, 'f', 6, 64)
}

func oneLine(value []byte) string {
	var out bytes.Buffer
	if len(value) > 0 && json.Compact(&out, value) != nil {
		return quote(string(value))
	}
	return out.String()
}
