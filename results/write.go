package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/zstd"
)

// ScenarioFile is the scenario as it was run, beside the log.
const ScenarioFile = "scenario.yaml"

const (
	segmentName    = "events-%06d.jsonl.zst"
	segmentPattern = "events-[0-9]*.jsonl.zst"
	segmentBytes   = 256 << 20 // before compression
)

// NewFolder makes the folder for a command's results: dir, which must not hold
// results already, or with an empty dir a new one under runs/ that starts with name.
func NewFolder(dir, name string) (string, error) {
	if dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "summary.json")); err == nil || IsRun(dir) {
			return "", fmt.Errorf("%s already holds a run, which is never overwritten; give --out a new folder", dir)
		}
		return dir, os.MkdirAll(dir, 0o755)
	}
	if err := os.MkdirAll("runs", 0o755); err != nil {
		return "", err
	}
	name = regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(name[:min(len(name), 60)], "-") // lest it be read as a path, or by a shell
	base := filepath.Join("runs", name+time.Now().Format("-20060102-150405"))
	for dir, n := base, 2; ; dir, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// A Writer appends events to a run's log: JSON Lines in numbered zstd files.
// After its first error it writes nothing more, and every method gives that error.
type Writer struct {
	dir     string
	segment int
	written int
	file    *os.File
	packer  *zstd.Encoder
	encoder *json.Encoder
	err     error
}

// NewWriter starts a log in dir, which must not hold one.
func NewWriter(dir string) (*Writer, error) {
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10))
	if err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, packer: packer}
	w.encoder = json.NewEncoder(counted{w})
	w.encoder.SetEscapeHTML(false)
	return w, w.nextSegment()
}

type counted struct{ *Writer }

func (c counted) Write(line []byte) (int, error) {
	c.written += len(line)
	return c.packer.Write(line)
}

// Add appends an event. It is on disk after the next Flush.
func (w *Writer) Add(e *Event) error {
	if w.err == nil && w.written >= segmentBytes && w.Close() == nil {
		w.err = w.nextSegment()
	}
	if w.err == nil {
		w.err = w.encoder.Encode(e)
	}
	return w.err
}

// Flush hands all events so far to the system, where they outlive this process.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.packer.Flush()
	}
	return w.err
}

// Close completes the current file.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = w.packer.Close()
	}
	if err := w.file.Close(); w.err == nil {
		w.err = err
	}
	return w.err
}

// Discard removes a log to which nothing of worth was written.
func (w *Writer) Discard() error {
	_ = w.file.Close()
	return os.Remove(w.file.Name())
}

func (w *Writer) nextSegment() error {
	w.segment++
	file, err := os.OpenFile(filepath.Join(w.dir, fmt.Sprintf(segmentName, w.segment)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	w.file, w.written = file, 0
	w.packer.Reset(file)
	return nil
}
