package logs

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A table is the layout of a CSV file.
type table struct {
	comma   rune
	titles  int // lines above the header
	header  []string
	columns []column
	parts   []part // for each column
	known   int    // how many columns mean something
}

func newCSV(in io.Reader, comma rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = comma, -1, comma != '\t'
	return r
}

// findTable takes as the header the line, and the separator, that name the most fields.
func (d *decoder) findTable(head string) (best table) {
	const mostTitles = 50
	lines := strings.SplitN(head, "\n", mostTitles+1)
	for i, line := range lines[:min(len(lines), mostTitles)] {
		for _, comma := range ",;\t|" {
			t := table{comma: comma, titles: i}
			t.header, _ = newCSV(strings.NewReader(line), comma).Read()
			for _, name := range t.header {
				col := d.columns[fold(name)]
				if t.columns = append(t.columns, col); col.rank > 0 {
					t.known++
				}
			}
			if t.known > best.known && len(t.header) > 1 {
				best = t
			}
		}
	}
	return best
}

func (t *table) has(f field) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.rank > 0 && c.field == f })
}

func (d *decoder) readCSV(file *bufio.Reader, head string) error {
	t := d.findTable(head)
	plain := t.has(fTime) && (t.has(fTool) || t.has(fPrompt) || t.has(fAnswer))
	if doc := members(gjson.Parse(object(t.header, t.header))); !plain && !slices.ContainsFunc(formats, func(f format) bool { return f.matches(doc) }) {
		return d.skip(d.at, noTable(head, &t))
	}
	for i, col := range t.columns {
		if j := slices.Index(t.columns, col); col.rank > 0 && j < i {
			return d.skip(d.at+place(t.titles+1), refuse("columns %d and %d are both named %.40q; rename or remove one", j+1, i+1, t.header[i]))
		}
	}
	if plain {
		d.applyMapping(&t)
	}
	for range t.titles + 1 {
		_, _ = file.ReadSlice('\n') // these are in the head, which is still in the buffer
	}
	in, start := &bounded{Reader: file}, d.at+place(t.titles+1)
	r := newCSV(in, t.comma)
	r.ReuseRecord, d.commas = true, t.comma == ';'
	for mangled := false; ; {
		record, err := r.Read()
		in.record = 0
		var syntax *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			d.at = start + place(syntax.StartLine)
			err = fmt.Errorf("%w, up to line %d; mend its quotes", syntax.Err, t.titles+1+syntax.Line)
		case err != nil:
			return d.skip(d.at+1, err)
		default:
			line, _ := r.FieldPos(0)
			d.at = start + place(line)
			if !mangled && slices.ContainsFunc(record, func(cell string) bool { return !utf8.ValidString(cell) }) {
				mangled = true
				d.facts.Notes = append(d.facts.Notes, d.where(d.at)+" is not UTF-8, so some letters are lost; save the file as UTF-8")
			}
			if last := line > in.lines; last && len(record) < len(t.header) && strings.Join(record, "") != "" {
				err = fmt.Errorf("the file ends after %d of its %d cells; export it again", len(record), len(t.header))
			} else {
				err = d.addRecord(&t, record, plain)
			}
		}
		if err := d.skip(d.at, err); err != nil {
			return err
		}
	}
}

// applyMapping finds the table's parts, and notes each mapped column that it lacks.
func (d *decoder) applyMapping(t *table) {
	for _, name := range t.header {
		outer, inner, _ := strings.Cut(name, ".")
		col := d.columns[fold(outer)]
		if col.rank == 0 || col.field != fArgs && col.field != fResult || d.columns[fold(name)].rank > 0 {
			inner = ""
		}
		t.parts = append(t.parts, part{col.field, inner})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Mapping.Columns)) {
		column := d.Mapping.Columns[name]
		if i := slices.IndexFunc(t.header, func(heading string) bool { return fold(heading) == fold(column) }); i < 0 {
			if note := fmt.Sprintf("log.columns.%s is %q, but a table has no such column.", name, column); !slices.Contains(d.facts.Notes, note) {
				d.facts.Notes = append(d.facts.Notes, note)
			}
		} else if p := partOf(name); p.name != "" {
			t.parts[i] = p
		}
	}
}

func noTable(head string, t *table) error {
	const next = "; name your columns in a scenario, as in log: {columns: {time: COLUMN, session: COLUMN, tool: COLUMN, status: COLUMN, args.NAME: COLUMN}}, " +
		"and pass it with --scenario (docs/log-formats.md has all the fields)"
	switch {
	case strings.HasPrefix(head, "PK\x03\x04"):
		return errors.New("it is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	case strings.ContainsRune(head, 0):
		return errors.New("it is neither text nor OTLP; save it as UTF-8")
	case t.known == 0:
		line, _, _ := strings.Cut(strings.TrimSpace(head), "\n")
		return fmt.Errorf("it is not JSON, OTLP or CSV with a known header, but starts %.300q%s", strings.TrimSpace(line), next)
	case !t.has(fTime):
		return fmt.Errorf("no column is the time among %.300q%s", strings.Join(t.header, ", "), next)
	}
	return fmt.Errorf("no column is the tool, the prompt or the answer among %.300q%s", strings.Join(t.header, ", "), next)
}

func (d *decoder) addRecord(t *table, record []string, plain bool) error {
	d.cells = cells{}
	filled, headings := 0, 0
	for i, cell := range record {
		word := strings.TrimSpace(cell)
		if word == "" {
			continue
		}
		if filled++; i >= len(t.header) {
			return fmt.Errorf("it has %d cells, and the header %d; quote the cells that hold %q", len(record), len(t.header), t.comma)
		}
		if isNull(word) {
			continue
		} else if word == t.header[i] {
			headings++
		}
		if t.columns[i].rank > 0 {
			d.cells.set(t.columns[i], uncell(cell), false)
		}
	}
	switch {
	case filled == 0, headings > 1 && headings >= filled-1: // a blank row, or the header again where files were joined
		return nil
	case !plain:
		return d.addValue(gjson.Parse(object(t.header, record)), 0)
	}
	d.cells.setParts(t.parts, func(i int) string {
		if t.parts[i].name == "" || i >= len(record) || strings.TrimSpace(record[i]) == "" || isNull(strings.TrimSpace(record[i])) {
			return ""
		}
		return quote(record[i])
	})
	return d.addCells()
}
