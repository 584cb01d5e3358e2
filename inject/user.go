package inject

import (
	"context"
	"slices"
	"time"

	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/results"
)

// theUser stands for a tool's name in the rules that strike turns.
const theUser = ""

// A Send gives the agent a turn's message once, and tells what came of that.
// The turn has timed out if the context's deadline came first.
type Send func(context.Context) results.Turn

// A User is what the user is about to do wrong in one turn.
type User []results.Fault

// User gives the faults of the nth turn, from 1.
func (s *Session) User(nth int, now time.Time) (faults User) {
	at := s.occasion(nth, now)
	for _, a := range s.rules(theUser) {
		if a.strikes(at) {
			faults = append(faults, results.Fault{Rule: a.number, Kind: a.Kind, For: a.For.at(a.draw(at, forTime))})
		}
	}
	return faults
}

// Take plays the turn, and adds to it those of the faults that came to pass.
func (u User) Take(ctx context.Context, send Send) results.Turn {
	if len(u) == 0 {
		return send(ctx)
	}
	next := func(ctx context.Context) results.Turn { return u[1:].Take(ctx, send) }
	turn, fired := kinds[rank(u[0].Kind)].onTurn(ctx, u[0].For, next, send)
	if fired {
		turn.Faults = slices.Concat(u[:1], turn.Faults)
	}
	return turn
}

// hangUp has the user leave before the answer, unless they would have given up by then anyway.
func hangUp(ctx context.Context, after time.Duration, next, _ Send) (results.Turn, bool) {
	leaves := time.Now().Add(after)
	if givesUp, ok := ctx.Deadline(); ok && !leaves.Before(givesUp) {
		return next(ctx), false
	}
	ctx, cancel := context.WithDeadline(ctx, leaves)
	defer cancel()
	turn := next(ctx)
	if turn.Ending != results.TimedOut {
		return turn, false
	}
	turn.Ending, turn.Error = results.HungUp, ""
	return turn, true
}

// resend repeats the message, as an impatient user does. The first answer
// counts, and refusing one of the two is fine.
func resend(ctx context.Context, after time.Duration, next, send Send) (results.Turn, bool) {
	again := make(chan results.Turn, 1)
	go func() {
		defer close(again)
		if pause.For(ctx, after) {
			again <- send(ctx)
		}
	}()
	turn := next(ctx)
	second, sent := <-again
	if sent && second.Ending == results.Answered && (turn.Ending != results.Answered || second.Took < turn.Took) {
		second.Faults = turn.Faults // which came to pass all the same
		turn = second
	}
	return turn, sent
}
