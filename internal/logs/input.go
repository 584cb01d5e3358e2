package logs

import (
	"bufio"
	"io"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

const (
	batchBytes  = 256 << 10
	mostWorkers = 8 // each holds a batch in memory
)

// An input is one file, which a format splits into records. They go to the
// load's workers in batches.
type input struct {
	*bufio.Reader
	*load
	meter meter
	at    place  // of the next record
	parse parser // of each record
	batch *decoder
}

// A parser shelves what one record holds, or says why it cannot.
type parser func(d *decoder, record string) error

// A decoder is one batch of records, and the scratch space for reading them.
type decoder struct {
	*load
	text    []byte // the records, end to end
	records []piece

	at     place
	order  int64 // of the next row, among all rows
	commas bool  // the file comes from where 1.234 may be over a thousand
	keys   keys
	cells  cells
	buffer []byte
}

type piece struct{ line, size int }

// add queues a record, given in parts. An error means that the reading is over.
func (in *input) add(parts ...[]byte) error {
	if in.batch == nil {
		in.batch = in.decoders.Get().(*decoder)
		in.batch.text, in.batch.records = in.batch.text[:0], in.batch.records[:0]
	}
	d, from := in.batch, len(in.batch.text)
	for _, part := range parts {
		d.text = append(d.text, part...)
	}
	d.records = append(d.records, piece{in.at.line, len(d.text) - from})
	if in.meter.mark(); len(d.text)+len(d.records) < batchBytes {
		return nil
	}
	in.flush()
	return in.refusal()
}

func (in *input) flush() {
	d, parse := in.batch, in.parse
	if d == nil {
		return
	}
	in.batches++
	in.batch, d.at, d.order, d.commas = nil, in.at, in.batches<<32, false
	in.workers.Go(func() error {
		defer d.decoders.Put(d)
		text := loose.View(d.text)
		for _, record := range d.records {
			d.at.line = record.line
			err := parse(d, text[:record.size])
			d.skip(d.at, err)
			text = text[record.size:]
		}
		return nil
	})
}

// A meter counts bytes, and refuses more than one record's worth since its last mark.
type meter struct {
	io.Reader
	total, marked int64
}

func (m *meter) mark() { m.marked = m.total }

func (m *meter) Read(p []byte) (int, error) {
	if m.total-m.marked > limits.RecordBytes {
		return 0, tooLong()
	}
	n, err := m.Reader.Read(p[:min(len(p), batchBytes)]) // so that no read goes far past the limit
	m.total += int64(n)
	return n, err
}

func tooLong() error {
	return refuse("one line or record is over %d MiB, the limit; export it as JSON Lines, a row or a span to a line", limits.RecordBytes>>20)
}
