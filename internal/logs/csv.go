package logs

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A table is the layout of a CSV file.
type table struct {
	comma    rune
	titles   int // lines above the header
	header   []string
	meanings [][]column
	known    int   // how many columns mean something
	fields   cells // those that it has
}

func (t *table) reader(in io.Reader) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = t.comma, -1, t.comma != '\t', true
	return r
}

func (t *table) plain() bool { return t.fields.has(fTime) && t.fields.event() }

// findTable takes as the header the line, and the separator, that name the most fields.
func (l *load) findTable(head string) (best table) {
	const mostTitles = 50
	lines := strings.SplitN(head, "\n", mostTitles+1)
	for i, line := range lines[:min(len(lines), mostTitles)] {
		for _, comma := range ",;\t|" {
			t := table{comma: comma, titles: i}
			t.header, _ = t.reader(strings.NewReader(line)).Read()
			for _, name := range t.header {
				meaning := l.meaning(name)
				t.meanings, t.known = append(t.meanings, meaning), t.known+len(meaning)
				t.fields.set(meaning, name, false)
			}
			if t.known > best.known && len(t.header) > 1 {
				best = t
			}
		}
	}
	return best
}

// check says why the table cannot be read, and notes each mapped column that it lacks.
func (t *table) check(l *load, head string) error {
	const next = "; name your columns in a scenario, as in log: {columns: {time: COLUMN, session: COLUMN, tool: COLUMN, status: COLUMN, args.NAME: COLUMN}}, " +
		"and pass it with --scenario (docs/log-formats.md has all the fields)"
	switch {
	case t.plain():
	case formatOf(t.attrs(t.header)) != nil:
		return nil
	case strings.HasPrefix(head, "PK\x03\x04"):
		return errors.New("it is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	case strings.ContainsRune(head, 0):
		return errors.New("it is neither text nor OTLP; save it as UTF-8")
	case t.known == 0:
		head = strings.TrimSpace(head) + "\n"
		start := head[:strings.IndexAny(head, "\r\n=:")] // it may be a file of settings, whose values are secret
		return fmt.Errorf("it is not JSON, OTLP or CSV with a known header, but starts %.300q%s", start, next)
	case !t.fields.has(fTime):
		return fmt.Errorf("no column is the time among %.300q%s", strings.Join(t.header, ", "), next)
	default:
		return fmt.Errorf("no column is the tool, the prompt or the answer among %.300q%s", strings.Join(t.header, ", "), next)
	}
	first := map[column]int{}
	for i, meaning := range t.meanings {
		for _, col := range meaning {
			if first[col] > 0 {
				return refuse("columns %d and %d are both named %.40q; rename or remove one", first[col], i+1, t.header[i])
			}
			first[col] = i + 1
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Mapping.Columns)) {
		column := l.Mapping.Columns[name]
		if !slices.ContainsFunc(t.header, func(heading string) bool { return fold(heading) == fold(column) }) {
			l.note("log.columns.%s is %q, but a table has no such column.", name, column)
		}
	}
	return nil
}

// splitTable makes a record of each row's cells.
func (in *input) splitTable(head string) error {
	t := in.findTable(head)
	in.at.line, in.parse = t.titles+1, t.addRecord
	if err := t.check(in.load, head); err != nil {
		return err
	}
	for range t.titles + 1 {
		_, _ = in.ReadSlice('\n') // these are in the head, which is still in the buffer
	}
	lines := &wholeLines{input: in}
	r := t.reader(lines)
	for record := []byte(nil); ; {
		cells, err := r.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			in.at.line = t.titles + 1 + syntax.StartLine
			in.skip(in.at, fmt.Errorf("%w, up to line %d; mend its quotes", syntax.Err, t.titles+1+syntax.Line))
			in.meter.mark()
			continue
		} else if err != nil {
			in.at.line++
			return err
		}
		line, _ := r.FieldPos(0)
		in.at.line = t.titles + 1 + line
		if lines.unended && len(cells) < len(t.header) && strings.Join(cells, "") != "" {
			return fmt.Errorf("the file ends after %d of its %d cells; export it again", len(cells), len(t.header))
		}
		record = record[:0]
		for _, cell := range cells {
			record = appendText(record, cell)
		}
		if err := in.add(record); err != nil {
			return err
		}
	}
}

// wholeLines holds a line back until it has ended: encoding/csv would take an
// endless one apart, in many times its size, before it gave up.
type wholeLines struct {
	*input
	rest    []byte
	unended bool // the last line has been read, and it has no end
}

func (w *wholeLines) Read(p []byte) (n int, err error) {
	if len(w.rest) == 0 {
		w.rest, err = w.ReadBytes('\n')
		if err != nil && (len(w.rest) == 0 || !errors.Is(err, io.EOF)) {
			return 0, err
		}
		if w.unended = err != nil; !utf8.Valid(w.rest) {
			w.note("%s is not UTF-8, so some letters are lost; save the file as UTF-8", w.at.name)
		}
	}
	n = copy(p, w.rest)
	w.rest = w.rest[n:]
	return n, nil
}

func (t *table) attrs(cells []string) attrs {
	a := attrs{}
	for i, cell := range cells[:min(len(cells), len(t.header))] {
		if !isNull(strings.TrimSpace(cell)) {
			a[t.header[i]] = cell
		}
	}
	return a
}

func (t *table) addRecord(d *decoder, record string) error {
	all := make([]string, 0, 32)
	for record != "" {
		all = append(all, takeText(&record))
	}
	d.cells, d.commas = cells{}, t.comma == ';'
	filled, headings := 0, 0
	for i, cell := range all {
		word := strings.TrimSpace(cell)
		switch {
		case word == "":
			continue
		case i >= len(t.header):
			return fmt.Errorf("it has %d cells, and the header %d; quote the cells that hold %q", len(all), len(t.header), t.comma)
		case word == t.header[i]:
			headings++
		}
		if filled++; !isNull(word) {
			d.cells.set(t.meanings[i], uncell(cell), false)
		}
	}
	if filled == 0 || headings > 1 && headings >= filled-1 { // a blank row, or the header again where files were joined
		return nil
	}
	if !t.plain() && d.addSpans(t.attrs(all)) {
		return nil
	}
	return d.addCells()
}
