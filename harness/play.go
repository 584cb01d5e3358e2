package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/protocol"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

const defaultTimeout = 2 * time.Minute

// A Script is one session to play. Only N is required.
type Script struct {
	N       int               // its ordinal from 1, used once on a stage
	Due     time.Time         // from when its time counts; now by default
	Prompt  *scenarios.Prompt // the scenario's by default
	Version string            // of the agent, for the log

	Faults []inject.Rule // on top of the scenario's; they must be valid
	// Wrap stands between the faults and the tool or model, on each of its calls.
	Wrap func(exchange.Tool) exchange.Tool
}

// Play runs one session and gives its last turn. The session is judged later,
// once it has gone quiet. Many may be played at once.
func (s *Stage) Play(ctx context.Context, script Script) results.Turn {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.load, cancel)()
	return s.play(ctx, script)
}

func (s *Stage) play(ctx context.Context, script Script) (turn results.Turn) {
	prompt, due := s.scenario.Prompt(script.N), script.Due
	if script.Prompt != nil {
		prompt = *script.Prompt
	}
	session := s.sessions.begin(script)
	defer s.sessions.end(session)
	message := protocol.Message{Session: session.id, Marker: session.marker, N: session.n, Headers: signals(session.id)}
	if s.scenario.Agent.Protocol.PerSession() {
		message.Env = append(s.sessionAddresses(session.id), "TRACEPARENT="+traceparent(session.id))
	}
	for i, text := range prompt.Messages() {
		if i > 0 || due.IsZero() {
			due = time.Now()
			s.sessions.setTurn(session, i)
		}
		message.Turn, message.Text = i, setting.Fill(text, session.marker, session.id, session.n)
		turn = results.Turn{Index: i, Start: s.clock.stamp(due), Prompt: message.Text, Goal: prompt.Goal, Faults: session.faults.User(i+1, due)}
		s.log.add(results.Event{Session: session.id, Turn: new(turn)})
		turn = s.take(ctx, turn, message, due)
		s.log.add(results.Event{Session: session.id, Turn: new(turn)})
		if turn.Ending != results.Answered && turn.Ending != results.HungUp {
			break
		}
		message.History = append(message.History, protocol.Said{Prompt: message.Text, Answer: turn.Answer})
	}
	return turn
}

// take plays a turn as its user would, faults and all, and gives it completed.
func (s *Stage) take(run context.Context, begun results.Turn, message protocol.Message, due time.Time) results.Turn {
	late := time.Since(due)
	stalledBefore, _ := s.clock.stalls()
	timeout := cmp.Or(s.scenario.Agent.Timeout.D(), defaultTimeout)
	ctx, cancel := context.WithTimeout(run, timeout)
	defer cancel()
	turn := inject.User(begun.Faults).Take(ctx, func(ctx context.Context) results.Turn {
		sent, turn := s.agent.send(ctx, message), begun
		turn.Took, turn.Faults = sent.at.Sub(due), inject.Interrupted(sent.crashes)
		turn.Answer, turn.Escalated, turn.FirstOutput, turn.Repeats = sent.Text, sent.Escalated, sent.FirstOutput, sent.Repeats
		deadline, _ := ctx.Deadline()
		switch err := sent.err; {
		case err == nil:
			turn.Ending = results.Answered
		case run.Err() != nil && !errors.Is(err, errAgentDied), s.exhausted(err), errors.Is(err, protocol.ErrUnsent) && !errors.Is(err, errAgentDied):
			turn.Ending = results.Unseen
		case !sent.at.Before(deadline):
			turn.Ending, turn.Error = results.TimedOut, fmt.Sprintf("no answer within %v (agent.timeout)", timeout)
		case errors.Is(err, protocol.ErrTorn):
			turn.Ending, turn.Error = results.Torn, err.Error()
		default:
			turn.Ending, turn.Error = results.Failed, err.Error()
			turn.Status, turn.Misfit = sent.Status, errors.Is(err, protocol.ErrShape)
		}
		return turn
	})
	stalled, _ := s.clock.stalls()
	turn.Lag = max(min(late+stalled-stalledBefore, turn.Took), 0)
	if turn.Ending == results.TimedOut && turn.Lag-late > timeout/10 {
		s.trouble("badday itself stood still while sessions timed out; run it on a less busy machine, or lower the load")
	}
	if named := s.names.Load().find(nil, turn.Answer); len(named) > 1 || len(named) == 1 && named[0] != message.N {
		turn.Foreign = s.ids(s.sessions.foreign(message.N, named))
	}
	return turn
}
