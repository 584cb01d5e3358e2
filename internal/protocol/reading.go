package protocol

import (
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// A reading is an answer as it comes in: one or more messages, each in pieces.
type reading struct {
	Answer
	start    time.Time
	streamed bool
	found    bool  // something showed that the agent speaks this protocol
	done     bool  // the stream's last event has come
	task     bool  // the agent has opened a task, which a mere message does not end
	problem  error // one that stands unless an answer follows

	said   []string     // the messages that have ended
	id     string       // of the one that is open, where the protocol gives one
	text   []byte       // of that one
	pieces int          // in which it has come
	chosen gjson.Result // the answer at the user's own path, which outranks all that
	blocks map[uint64]int
}

func (r *reading) answer() Answer {
	if r.next(); r.chosen.Exists() {
		r.said = []string{textOf(r.chosen)}
	}
	r.Text = strings.Join(r.said, "\n")
	return r.Answer
}

// add appends a piece to the open message.
func (r *reading) add(piece string) {
	if r.output(piece); piece != "" {
		r.text, r.pieces = append(r.text, piece...), r.pieces+1
		r.count(piece)
	}
}

// set replaces the open message, as a snapshot does.
func (r *reading) set(text string) {
	r.output(text)
	r.text, r.pieces = append(r.text[:0], text...), 0
}

// next ends the open message.
func (r *reading) next() {
	if text := string(r.text); text != "" {
		if r.said = append(r.said, text); r.pieces > 1 {
			r.count(text)
		}
	}
	r.id, r.text, r.pieces = "", r.text[:0], 0
}

// within ends the open message if the id names another.
func (r *reading) within(id string) {
	if id != "" && id != r.id {
		r.next()
		r.id = id
	}
}

// silent reports whether no piece has come, so that a summary must give the answer.
func (r *reading) silent() bool { return len(r.said) == 0 && r.pieces == 0 }

// output notes that the user saw something.
func (r *reading) output(text string) {
	if r.found = true; text == "" {
		return
	}
	if r.problem = nil; r.streamed && r.FirstOutput == 0 {
		r.FirstOutput = max(time.Since(r.start), 1)
	}
}

// count counts a block that was streamed. Words and rules recur in any text,
// so only a phrase or a card is a block.
func (r *reading) count(block string) {
	block = strings.TrimSpace(block)
	if !r.streamed || len(block) < 20 || !strings.ContainsAny(block, " {，。") || !strings.ContainsFunc(block, unicode.IsLetter) {
		return
	}
	if r.blocks == nil {
		r.blocks = map[uint64]int{}
	}
	sum := xxhash.Sum64String(block)
	r.blocks[sum]++
	r.Repeats = max(r.Repeats, r.blocks[sum])
}
