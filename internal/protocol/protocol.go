// Package protocol holds the ways to reach an agent: HTTP in the user's own
// shape or a preset's, and a command run once per message. None of them ever
// sends anything twice.
package protocol

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/badday/badday/setting"
)

// An Agent takes messages, many at once.
type Agent interface {
	// Send gives what it has of the answer even with an error. When the context
	// ends it hangs up, and the error wraps the context's.
	Send(context.Context, Message) (Answer, error)
	Close()
}

// A Target says where the agent is.
type Target struct {
	URL          string
	Command, Dir string    // for a Spec that is PerSession
	Env          []string  // the command's whole environment
	Output       io.Writer // takes each run's standard error, from many goroutines
	// Dial makes the connections; nil means TCP.
	Dial    func(ctx context.Context, network, addr string) (net.Conn, error)
	Secrets *setting.Secrets // learns the credentials that are sent
}

// A Message is one turn's prompt.
type Message struct {
	Session, Marker string
	N, Turn         int // the session's ordinal from 1, and the turn's index from 0
	Text            string
	History         []Said
	Headers         [][2]string // badday's own, so fit to send: X-Session-Id, traceparent, baggage
	Env             []string    // this session's, for a command
}

// Said is an earlier turn.
type Said struct{ Prompt, Answer string }

// An Answer is what the agent's user got.
type Answer struct {
	Text        string
	Escalated   bool
	FirstOutput time.Duration // of a stream
	Lingered    time.Duration // how long Send waited, with the answer whole, for the reply to close
	Repeats     int           // the most times that one block was streamed
	Status      int           // HTTP, of a reply that was no success
}

// Send wraps these. It also wraps the errors of dialling.
var (
	ErrTorn  = errors.New("the answer broke off")
	ErrShape = errors.New("the reply does not fit agent.protocol")
	// ErrUnsent is no fault of the agent's, which may never have had the message.
	ErrUnsent = errors.New("the agent closed a kept connection just as badday used it again")
)

// New prepares to reach an agent. It sends nothing.
func New(s Spec, t Target) (Agent, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.PerSession() {
		return newCommand(s, t)
	}
	return newWeb(s.dialect(), t)
}
