package results

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/zstd"

	"github.com/badday/badday/internal/limits"
)

// IsRun reports whether path is the folder of a saved run.
func IsRun(path string) bool { return len(segments(path)) > 0 }

func segments(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), segmentPattern)
	return names
}

// Header gives the first event of a saved run.
func Header(dir string) (*Run, error) {
	if !IsRun(dir) {
		return nil, fmt.Errorf("%s holds no event log; give the folder that a run printed", dir)
	}
	var first Event
	err := eachLine(filepath.Join(dir, segments(dir)[0]), func(line []byte) error {
		return cmp.Or(json.Unmarshal(line, &first), io.EOF)
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; the log cannot be judged without its start, so restore that file", err)
	case first.Run == nil:
		return nil, fmt.Errorf("the event log in %s has lost its start; restore %s", dir, fmt.Sprintf(segmentName, 1))
	case first.Run.Format != Format:
		return nil, fmt.Errorf("%s is in format %d and this badday reads format %d; install a newer badday", dir, first.Run.Format, Format)
	}
	return first.Run, nil
}

// read folds one saved log. What cannot be read becomes a doubt.
func read(dir string, each func(*Session)) *Facts {
	a := NewAssembler(each)
	names := segments(dir)

	// A session that was reopened must stay open past its first seal, so that
	// its late write is judged together with the earlier ones.
	a.reopens = map[string]int{}
	for _, name := range names {
		_ = eachLine(filepath.Join(dir, name), func(line []byte) error { // the second pass reports errors
			if bytes.HasSuffix(line, []byte(`"reopened":true}`)) {
				var e Event
				_ = json.Unmarshal(line, &e)
				a.reopens[e.Session]++
			}
			return nil
		})
	}

	for i, name := range names {
		if want := fmt.Sprintf(segmentName, i+1); name != want && len(a.Doubts) == 0 {
			a.Doubts = append(a.Doubts, fmt.Sprintf("%s is missing; restore it", filepath.Join(dir, want)))
		}
		err := eachLine(filepath.Join(dir, name), func(line []byte) error {
			var e Event
			if err := json.Unmarshal(line, &e); err != nil {
				return err
			}
			a.Add(&e)
			return nil
		})
		// A killed run's last file stops short, and Close says so.
		if killed := i == len(names)-1 && errors.Is(err, io.ErrUnexpectedEOF); err != nil && !killed {
			a.Doubts = append(a.Doubts, fmt.Sprintf("%v: the rest of that file was not judged; restore it from a copy", err))
		}
	}
	return a.Close()
}

// eachLine gives each whole line of one file of a log, until each gives io.EOF.
func eachLine(path string, each func([]byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(make([]byte, 64<<10), limits.LineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	n := 1
	for ; lines.Scan(); n++ {
		if err := each(lines.Bytes()); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", path, n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", path, n, err)
	}
	return nil
}
