//go:build unix

package process

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// family starts a command whose output ends only when all that it started has.
func family(t *testing.T, line string) (*Process, io.Reader) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	p, err := Command{Line: line, Stdout: w}.Start()
	require.NoError(t, err)
	output := bufio.NewReader(r)
	_, err = output.ReadString('\n')
	require.NoError(t, err)
	return p, output
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	for name, end := range map[string]func(*Process){
		"stopped":          func(p *Process) { p.Stop(time.Millisecond) },
		"badday is killed": func(p *Process) { _ = p.group.lifeline.Close() },
	} {
		p, output := family(t, `trap '' TERM; sleep 600 & echo up; sleep 600`)
		end(p)
		_, err := io.ReadAll(output)
		require.NoError(t, err, name)
		require.Error(t, p.Err(), name)
	}
	p, output := family(t, `sleep 600 & echo up`)
	_, _ = io.ReadAll(output)
	require.NoError(t, p.Err())
}

func TestAStoppedCommandGetsItsGrace(t *testing.T) {
	p, output := family(t, `sh -c 'trap "echo bye; exit" TERM; echo up; while :; do sleep 0.05; done'`)
	p.Stop(time.Minute)
	rest, _ := io.ReadAll(output)
	require.Equal(t, "bye", strings.TrimSpace(string(rest)))
}
