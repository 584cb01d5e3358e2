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
	text    [fields]string
	rank    [fields]int8 // 0 where the row lacks the field
	isJSON  [fields]bool // the text is known to be valid JSON
	members []member     // of the arguments and the result
}

type member struct {
	of   field
	pair string // its name and its value, in JSON
}

func (c *cells) set(meaning []column, text string, isJSON bool) {
	for _, col := range meaning {
		if !isJSON && col.field != fPrompt && col.field != fAnswer {
			text = strings.TrimSpace(text)
		}
		if col.member != "" {
			c.addMember(col, text, isJSON)
		} else if col.rank > c.rank[col.field] {
			c.text[col.field], c.rank[col.field], c.isJSON[col.field] = text, col.rank, isJSON
		}
	}
}

func (c *cells) addMember(col column, value string, isJSON bool) {
	if word := strings.ToLower(value); word == "true" || word == "false" { // a table has no other way to write them
		value = word
	} else if !isJSON {
		value = quote(value)
	}
	c.members = append(c.members, member{col.field, quote(col.member) + ":" + value})
}

// payload gives the arguments or the result as JSON.
func (c *cells) payload(f field) string {
	if c.isJSON[f] {
		return c.text[f]
	}
	var pairs []string
	for _, m := range c.members {
		if m.of == f {
			pairs = append(pairs, m.pair)
		}
	}
	if c.has(f) || pairs == nil {
		return asJSON(c.text[f])
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func (c *cells) has(f field) bool { return c.rank[f] > 0 }
func (c *cells) event() bool      { return c.has(fTool) || c.has(fPrompt) || c.has(fAnswer) }

// addCells shelves the row in d.cells.
func (d *decoder) addCells() (err error) {
	c := &d.cells
	if !c.has(fTime) {
		return errors.New("it has no time; name that column under log.columns in the scenario, or see docs/log-formats.md for what badday reads")
	}
	d.order++
	r := row{
		file: int64(d.at.file), order: d.order, session: realID(c.text[fSession]), turn: c.text[fTurn], version: c.text[fVersion],
		prompt: c.text[fPrompt], answer: c.text[fAnswer],
		tool: c.text[fTool], key: realID(c.text[fKey]), resultID: realID(c.text[fResultID]), identity: c.text[fIdentity],
	}
	for _, id := range [...]string{r.session, r.resultID, r.key} {
		if len(id) > 5 && id[1] == '.' && id[len(id)-4:len(id)-2] == "E+" {
			return fmt.Errorf("a spreadsheet has rounded the id %.40q, so it may stand for several; export that column as text", id)
		}
	}
	if r.time, err = d.Mapping.time(c.text[fTime]); err != nil {
		return err
	}
	if c.rank[fTurn] == ownRank {
		r.flags |= mapped
	}
	if r.tool != "" {
		r.args, r.result = asObject(c.payload(fArgs)), c.payload(fResult)
	}
	if err := cmp.Or(d.readNumbers(&r), d.readOutcome(&r), c.readTalk(&r)); err != nil {
		return err
	}
	if r.tool == "" && r.tokens() {
		call := row{file: r.file, order: r.order, session: r.session, turn: r.turn, tool: results.Model, time: r.time, took: r.took,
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

// readTalk decides whether the row opens a turn, and whether it ends one.
func (c *cells) readTalk(r *row) error {
	if r.prompt != "" || c.has(fPrompt) && r.tool == "" && !c.has(fAnswer) {
		r.flags |= asks
	}
	switch {
	case r.answer != "" || r.is(escalated) || r.tool == "" && c.has(fAnswer) && r.prompt == "":
		r.flags |= ends
	case r.tool != "", r.status == 0 && r.fate == "", r.is(asks) && r.ending() == results.Answered:
	case c.has(fArgs) || c.has(fResult) || c.members != nil || r.key != "":
		return errors.New("it has arguments or a result but no tool; name that column under log.columns in the scenario")
	case !r.tokens(): // a bare status
		r.flags |= ends
	}
	return nil
}

func (d *decoder) readNumbers(r *row) (err error) {
	read := func(to *int64, f field, unit time.Duration) {
		if d.cells.text[f] != "" && *to == 0 && err == nil {
			if *to, err = d.amount(d.cells.text[f], unit); err != nil {
				err = fmt.Errorf("%s: %w", fieldNames[f][0], err)
			}
		}
	}
	read(&r.took, fSeconds, time.Second)
	read(&r.took, fMillis, time.Millisecond)
	read(&r.took, fDuration, 0)
	read(&r.retryAfter, fRetryAfter, time.Millisecond)
	read(&r.input, fInput, 1)
	read(&r.output, fOutput, 1)
	if text := d.cells.text[fEnd]; text != "" && r.took == 0 && err == nil {
		end, err := d.Mapping.time(text)
		if r.took = end - r.time; err != nil || r.took < 0 {
			return cmp.Or(err, errors.New("it ends before it starts; mend its end_time"))
		}
	}
	return err
}

func (d *decoder) readOutcome(r *row) error {
	c := &d.cells
	if !noError(c.text[fError]) {
		r.err = hideInURLs(c.text[fError])
	}
	if word := c.text[fStatus]; word != "" {
		if err := r.setStatus(cmp.Or(d.Mapping.Statuses[word], word)); err != nil {
			return err
		}
	} else if r.err != "" || r.result != "" {
		r.setOutcome(cmp.Or(r.err, failureIn(r.result)), 0)
	}
	switch r.effect = strings.ToLower(c.text[fEffect]); results.Effect(r.effect) {
	case results.NoEffect, noEffect, results.Created, results.Replayed, results.Unknown:
	default:
		return fmt.Errorf("%.40q is no effect; write created, replayed, none or unknown", r.effect)
	}
	if c.text[fModel] == "mock" {
		r.flags |= mock
	}
	return cmp.Or(c.readFlag(r, fEscalated, escalated), c.readFlag(r, fCopy, redelivered))
}

func (c *cells) readFlag(r *row, f field, flag int64) error {
	switch strings.ToLower(c.text[f]) {
	case "", "false", "no", "n", "f", "0", "0.0":
	case "true", "yes", "y", "t", "1", "1.0":
		r.flags |= flag
	default:
		return fmt.Errorf("%s is %.40q; write true or false", fieldNames[f][0], c.text[f])
	}
	return nil
}
