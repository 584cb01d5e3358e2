package logs

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/badday/badday/results"
)

// cells holds one row of a plain log as text, from JSON or from CSV.
type cells struct {
	text   [fields]string
	rank   [fields]int8 // 0 where the row lacks the field
	nested [fields]bool // the text is a JSON object or array, known to be valid
}

func (c *cells) set(col column, text string, nested bool) {
	if col.rank > c.rank[col.field] {
		c.text[col.field], c.rank[col.field], c.nested[col.field] = text, col.rank, nested
	}
}

func (c *cells) has(f field) bool    { return c.rank[f] > 0 }
func (c *cells) word(f field) string { return strings.TrimSpace(c.text[f]) }

// realID gives no id for a null that a program printed, which would make all such calls one.
func realID(text string) string {
	switch text {
	case "None", "null", "undefined", "<nil>":
		return ""
	}
	return text
}

// plain reports whether the row is surely of the plain log.
func (c *cells) plain() bool {
	return c.has(fTime) && (c.has(fTool) || c.has(fPrompt) || c.has(fAnswer))
}

// A decoder reads part of one file; each goroutine has its own.
type decoder struct {
	*load
	at     place
	commas bool // the file comes from where 1.234 may be over a thousand
	keys   []knownKey
	cells  cells
	buffer []byte
}

// addCells shelves the row in d.cells.
func (d *decoder) addCells() (err error) {
	c := &d.cells
	r := row{at: int64(d.at), session: realID(c.word(fSession)), turn: c.word(fTurn), version: c.word(fVersion), tool: c.word(fTool),
		prompt: c.text[fPrompt], answer: c.text[fAnswer], key: realID(c.word(fKey)), resultID: realID(c.word(fResultID)), identity: c.word(fIdentity)}
	if !c.has(fTime) {
		return errors.New("it has no time; name that column under log.columns in the scenario, or see docs/log-formats.md for what badday reads")
	}
	for _, id := range [...]string{r.session, r.resultID, r.key} {
		if len(id) > 5 && id[1] == '.' && id[len(id)-4:len(id)-2] == "E+" {
			return fmt.Errorf("a spreadsheet has rounded the id %.40q, so it may stand for several; export that column as text", id)
		}
	}
	if r.time, err = d.Mapping.time(c.word(fTime)); err != nil {
		return err
	}
	if err := cmp.Or(d.readNumbers(&r), d.readOutcome(&r)); err != nil {
		return err
	}
	if r.tool != "" {
		if r.args = c.text[fArgs]; !c.nested[fArgs] || r.args[0] != '{' {
			r.args = asObject(r.args)
		}
		if r.result = c.text[fResult]; !c.nested[fResult] {
			r.result = asJSON(r.result)
		}
		if r.status == 0 && r.fate == "" && r.result != "" {
			r.setOutcome(failureIn(r.result), 0)
		}
	}
	if r.prompt != "" || c.has(fPrompt) && r.tool == "" && !c.has(fAnswer) {
		r.flags |= asks
	}
	if err := c.readEnding(&r); err != nil {
		return err
	}
	if c.word(fModel) == "mock" {
		r.flags |= mock
	}
	if r.tool == "" && r.input+r.output > 0 {
		call := row{at: r.at, session: r.session, turn: r.turn, tool: results.Model, time: r.time, took: r.took,
			status: http.StatusOK, input: r.input, output: r.output, flags: r.flags & mock}
		if err := d.addRow(&call, &d.buffer); err != nil || !r.is(asks|ends) {
			return err
		}
	}
	if r.tool == "" && !r.is(asks|ends) {
		return errors.New("it has no tool, prompt or answer; name those columns under log.columns in the scenario, or filter such rows out")
	}
	return d.addRow(&r, &d.buffer)
}

// readEnding decides whether the row ends a turn. A bare status does, but not
// on what looks like a call whose tool is missing.
func (c *cells) readEnding(r *row) error {
	ending := r.endingOf()
	switch {
	case r.tool != "":
		if r.answer == "" && !r.is(escalated) {
			return nil
		}
		ending = results.Answered
	case r.answer != "" || r.is(escalated) || c.has(fAnswer) && r.prompt == "":
	case r.is(asks) && ending == results.Answered, r.status == 0 && r.fate == "":
		return nil
	case c.has(fArgs) || c.has(fResult) || r.key != "":
		return errors.New("it has arguments or a result but no tool; name that column under log.columns in the scenario")
	case r.input+r.output > 0:
		return nil
	}
	r.flags, r.ending = r.flags|ends, string(ending)
	return nil
}

func (d *decoder) readNumbers(r *row) error {
	c := &d.cells
	for _, n := range [...]struct {
		field field
		unit  time.Duration
		to    *int64
	}{
		{fSeconds, time.Second, &r.took}, {fMillis, time.Millisecond, &r.took}, {fDuration, 0, &r.took},
		{fRetryAfter, time.Millisecond, &r.retryAfter}, {fInput, 1, &r.input}, {fOutput, 1, &r.output},
	} {
		if text := c.text[n.field]; text != "" && *n.to == 0 {
			value, err := d.amount(strings.TrimSpace(text), n.unit)
			if err != nil {
				return fmt.Errorf("%s: %w", fieldNames[n.field][0], err)
			}
			*n.to = value
		}
	}
	if text := c.word(fEnd); text != "" && r.took == 0 {
		end, err := d.Mapping.time(text)
		if r.took = end - r.time; err != nil || r.took < 0 {
			return cmp.Or(err, errors.New("it ends before it starts; mend its end_time"))
		}
	}
	return nil
}

func (d *decoder) readOutcome(r *row) error {
	c := &d.cells
	if r.err = c.text[fError]; noError(r.err) {
		r.err = ""
	}
	if word := c.word(fStatus); word != "" {
		if err := r.setStatus(cmp.Or(d.Mapping.Statuses[word], word)); err != nil {
			return err
		}
	} else if r.err != "" {
		r.setOutcome(r.err, 0)
	}
	switch r.effect = strings.ToLower(c.word(fEffect)); results.Effect(r.effect) {
	case results.NoEffect, noEffect, results.Created, results.Replayed, results.Unknown:
	default:
		return fmt.Errorf("%.40q is no effect; write created, replayed, none or unknown", r.effect)
	}
	return cmp.Or(c.readFlag(r, fEscalated, escalated), c.readFlag(r, fCopy, redelivered))
}

func (c *cells) readFlag(r *row, f field, flag int64) error {
	if !c.has(f) {
		return nil
	}
	switch strings.ToLower(c.word(f)) {
	case "true", "yes", "y", "t", "1", "1.0":
		r.flags |= flag
	case "false", "no", "n", "f", "0", "0.0", "":
	default:
		return fmt.Errorf("%s is %.40q; write true or false", fieldNames[f][0], c.word(f))
	}
	return nil
}
