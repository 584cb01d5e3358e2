package agents

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// remembered is how long a message that comes again gets the first one's answer.
const remembered = time.Minute

// Careful is the same loop under package guard.
func Careful(cfg Config) http.Handler {
	var recent sync.Map // *shared, by session and message
	return serve(func(ctx context.Context, session, prompt string) (answer, error) {
		if session == "" {
			return newJob(cfg, "", prompt).do(ctx), nil
		}
		// A message sent twice is one job with one budget.
		id := session + "\n" + prompt
		for {
			entry, again := recent.LoadOrStore(id, &shared{done: make(chan struct{})})
			s := entry.(*shared)
			if !again {
				s.answer = newJob(cfg, id, prompt).do(ctx)
				if s.abandoned = ctx.Err() != nil; s.abandoned {
					recent.Delete(id)
				} else {
					time.AfterFunc(remembered, func() { recent.Delete(id) })
				}
				close(s.done)
				return s.answer, nil
			}
			<-s.done
			if !s.abandoned || ctx.Err() != nil {
				return s.answer, nil
			}
		}
	})
}

// shared is the outcome of a job, for all who sent its message.
type shared struct {
	done      chan struct{}
	answer    answer
	abandoned bool // its sender left, so whoever still waits starts it again
}
