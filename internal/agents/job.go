package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/guard"
)

// A job is the careful agent's work on one message. It keeps its own record of
// what the tools confirmed, and takes the model's word for none of it.
type job struct {
	*loop
	deadline guard.Deadline

	service string            // as the model named it
	read    map[string]bool   // the tools that answered
	ids     map[string]string // of the confirmed writes, by tool
	wrote   bool              // the model asked for a ticket or a human
}

func newJob(cfg Config, id, prompt string) *job {
	j := &job{service: prompt, read: map[string]bool{}, ids: map[string]string{}}
	if cfg.without == "time budget" {
		j.deadline.Total = time.Hour
	}
	keys := cfg.rail("keys", guard.Keys{Session: id}.Guard)
	loops := cfg.rail("loop block", guard.Loops{}.Guard)
	retry := cfg.rail("retries", guard.Retry{}.Guard)

	work := guard.Chain(cfg.send, loops, cfg.rail("token budget", guard.Clip{}.Guard), keys, retry,
		cfg.rail("call budget", guard.Budget{Reserve: 2}.Guard), j.record)
	// Outside the budget, and brief enough to be tried twice in the time kept for it.
	human := guard.Chain(cfg.send, keys, cfg.rail("retries", guard.Retry{Timeout: 4 * time.Second}.Guard), j.record)
	think := guard.Chain(cfg.send, retry, cfg.rail("turn cap", guard.Budget{Max: 12}.Guard),
		cfg.rail("token budget", guard.Tokens{Context: 6000, Total: 30000}.Guard))

	j.loop = newLoop(prompt, think, func(ctx context.Context, c guard.Call) (string, error) {
		if err := validate(c); err != nil {
			return "", err
		}
		if service, ok := c.Args["service"].(string); ok {
			j.service = service
		}
		j.wrote = j.wrote || c.Write
		if c.Tool == escalate {
			return human(ctx, c)
		}
		return work(ctx, c)
	})
	return j
}

// rail gives the guard, or one that does nothing if it was taken out.
func (cfg Config) rail(name string, g guard.Guard) guard.Guard {
	if name == cfg.without {
		return func(next guard.Tool) guard.Tool { return next }
	}
	return g
}

// validate keeps a call that the model got wrong from reaching any tool.
func validate(c guard.Call) error {
	t, ok := findTool(c.Tool)
	if !ok {
		return fmt.Errorf("unknown tool %q; use one of those offered", c.Tool)
	}
	for _, name := range t.required {
		if text, _ := c.Args[name].(string); text == "" {
			return fmt.Errorf("invalid arguments: send a JSON object with %s", strings.Join(t.required, ", "))
		}
	}
	return nil
}

// record notes what succeeded. A write has not, until its id is known.
func (j *job) record(next guard.Tool) guard.Tool {
	return func(ctx context.Context, c guard.Call) (string, error) {
		result, err := next(ctx, c)
		if err != nil {
			return "", err
		}
		if !c.Write {
			j.read[c.Tool] = true
			return result, nil
		}
		var created struct{ ID string }
		if json.Unmarshal([]byte(result), &created) != nil || created.ID == "" {
			return "", errors.New("the reply has no id")
		}
		j.ids[c.Tool] = created.ID
		return result, nil
	}
}

// do ends in a confirmed ticket, or else in a call for a human.
func (j *job) do(ctx context.Context) answer {
	work, wrapUp, stop := j.deadline.Start(ctx)
	defer stop()

	text, err := j.run(work)
	for tries := 0; tries < 2 && j.ids[createTicket] == "" && j.mend(err); tries++ {
		text, err = j.run(work)
	}
	if id := j.ids[createTicket]; id != "" {
		if !strings.Contains(text, id) {
			text = "Filed ticket " + id + "."
		}
		return answer{text, j.ids[escalate] != ""}
	}

	text = "I could not confirm a ticket."
	if len(j.read) > 0 {
		text += " I got only as far as " + strings.Join(slices.Sorted(maps.Keys(j.read)), " and ") + "."
	}
	t, _ := findTool(escalate)
	for range 2 { // safe under its key, and not sent again once confirmed
		_, _ = j.tools(wrapUp, t.call(map[string]any{"service": j.service, "reason": text}))
	}
	return answer{text + " This " + guard.NeedsHuman + ".", j.ids[escalate] != ""}
}

// mend changes the conversation after the model fell short, and reports
// whether it is worth asking again.
func (j *job) mend(err error) bool {
	refusal, refused := errors.AsType[*guard.StatusError](err)
	switch {
	case refused && (refusal.Status == http.StatusRequestEntityTooLarge || strings.Contains(refusal.Body, "context_length_exceeded")):
		for i, m := range j.messages {
			if m.Role == "tool" {
				j.messages[i].Content = guard.Clip{Tokens: 50}.Text(m.Content)
			}
		}
		return true
	case errors.Is(err, errNoMessage), err == nil && !j.wrote:
		j.messages[0].Content = instructions + " Your last reply was no valid tool call: call one of the tools offered."
		return true
	}
	return false
}
