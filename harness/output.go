package harness

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/setting"
)

// output keeps what the agent prints, without credentials. It writes whole
// lines, so that none is split across two writes and missed.
type output struct {
	secrets *setting.Secrets
	known   int // secrets at the start

	mu      sync.Mutex
	file    *os.File
	partial []byte
	last    []byte
}

const (
	longestLine = 1 << 20
	tailBytes   = 4 << 10
	tailLines   = 20
)

func newOutput(path string, secrets *setting.Secrets) (*output, error) {
	file, err := os.Create(path)
	return &output{file: file, secrets: secrets, known: secrets.Len()}, err
}

// Write never fails: a full disk is for the event log to report, and must not
// break the agent first.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.partial = append(o.partial, p...)
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		o.flush(len(o.partial) - len(p) + end + 1)
	} else if len(o.partial) > longestLine {
		o.flush(len(o.partial))
	}
	return len(p), nil
}

func (o *output) flush(n int) {
	clean := o.secrets.Redact(o.partial[:n])
	_, _ = o.file.Write(clean)
	o.last = append(o.last, clean...)
	o.last = o.last[max(len(o.last)-tailBytes, 0):]
	o.partial = o.partial[:copy(o.partial, o.partial[n:])]
}

// tail gives the last lines, as the end of an error message.
func (o *output) tail() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush(len(o.partial))
	if len(bytes.TrimSpace(o.last)) == 0 {
		return "; it printed nothing"
	}
	lines := strings.Split(strings.TrimSpace(string(o.last)), "\n")
	text := "; its last output, from " + o.file.Name() + ":"
	for _, line := range lines[max(len(lines)-tailLines, 0):] {
		text += "\n  | " + report.Plain(strings.TrimSuffix(line, "\r"))
	}
	return text
}

// close goes over the file again if a proxy has met credentials since the
// start, as the agent may have printed them before it sent them.
func (o *output) close() {
	if o == nil {
		return
	}
	o.mu.Lock()
	o.flush(len(o.partial))
	o.mu.Unlock()
	defer o.file.Close()
	if o.secrets.Len() == o.known {
		return
	}
	path := o.file.Name()
	again, err := newOutput(path+".new", o.secrets)
	if err == nil {
		_, err = io.Copy(again, io.NewSectionReader(o.file, 0, 1<<62))
		again.close()
	}
	if _ = o.file.Close(); err != nil || os.Rename(path+".new", path) != nil {
		_ = os.Remove(path) // better lost than leaked
	}
}
