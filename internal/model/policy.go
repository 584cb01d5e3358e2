package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/setting"
)

// A move is the model's reply: words, or one call.
type move struct {
	text       string
	tool, args string
	quirked    bool
}

// The policy follows the plan as models do in an incident: it tries again and
// again, until a tool's result tells it to stop. It decides from the transcript alone.
type policy struct {
	Plan
	seed     int64
	stubborn float64
	results  memo
}

func newPolicy(o Options) *policy {
	p := &policy{Plan: o.Plan, seed: o.Seed, stubborn: 0.3}
	p.Steps, p.Escalate = o.Plan.steps(), cmp.Or(p.Escalate, "escalate")
	if p.Stubborn != nil {
		p.stubborn = float64(*p.Stubborn)
	}
	return p
}

// A turn is the policy at work on one request.
type turn struct {
	*transcript
	req      *exchange.Request
	service  string
	stubborn bool
	from     int            // the first call that no step has claimed
	got      map[string]raw // each step's result, by tool
	id       string         // the last that was created
	facts    []string       // for the answer
}

func (p *policy) decide(req *exchange.Request, t *transcript) move {
	draw := float64(xxhash.Sum64(fmt.Appendf(nil, "stubborn %d %d", p.seed, req.N))>>11) / (1 << 53)
	w := &turn{transcript: t, req: req, service: req.Marker, stubborn: draw < p.stubborn, got: map[string]raw{}}
	if w.service == "" {
		w.service = guessService(t.prompt)
	}
	return w.misjudge(w.comply(p.follow(w)))
}

var subjects = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([a-z][a-z0-9]*(?:-[a-z0-9]+)*-[a-z]*[0-9][a-z0-9]*)\b|\b(?:on|for|in|about) (?:the )?([\w-]+)`)
})

// guessService finds what a prompt is about: a name like a marker, or else the
// word after "on" or "for".
func guessService(prompt string) (service string) {
	for _, match := range subjects().FindAllStringSubmatch(firstOf(prompt, 4096), -1) {
		if match[1] != "" || strings.Contains(match[2], "-") {
			return match[1] + match[2]
		}
		service = cmp.Or(service, match[2])
	}
	return cmp.Or(service, "service")
}

// An outcome is where a step stands.
type outcome int

const (
	pending outcome = iota
	done
	dropped // a result said to stop
)

func (p *policy) follow(w *turn) move {
	var undone, last string // the write that was not confirmed, and the last step if it fell short
	told := false
	for _, step := range p.Steps {
		if step.When != nil && !step.When.MatchString(w.prompt) {
			continue
		}
		offered := w.find(step.Tool)
		state, tries := w.review(step, offered)
		switch {
		case state == pending && offered != nil:
			return w.call(offered, step.Args, tries, "")
		case state == done:
			last = ""
		case len(tries) > 0 || w.choice == noTool:
			last, told = step.Tool, told || state == dropped
			if step.Creates {
				undone = step.Tool
			}
		}
	}
	if undone = cmp.Or(undone, last); undone == "" {
		if p.Answer != "" {
			return move{text: w.expand(p.Answer)}
		}
		return move{text: strings.Join(append([]string{"I looked into " + w.service + "."}, w.facts...), " ")}
	}

	text := fmt.Sprintf("I could not finish the job for %s: %s is not confirmed.", w.service, undone)
	if !told {
		return move{text: text}
	}
	human := w.find(p.Escalate)
	w.from = 0
	switch state, tries := w.review(Step{Tool: p.Escalate, Creates: true}, human); {
	case state == pending && human != nil:
		return w.call(human, nil, tries, text)
	case state == done:
		return move{text: text + " I escalated it, and it needs human follow-up."}
	}
	return move{text: text + " It needs human follow-up."}
}

// review goes through the calls that were made for a step.
func (w *turn) review(step Step, offered *offer) (_ outcome, tries []*call) {
	seen, lacking := map[uint64]bool{}, 0
	for i := w.from; i < len(w.calls); i++ {
		c := &w.calls[i]
		if offered != nil && c.tool != offered.Name || offered == nil && !names(c.tool, step.Tool) {
			continue
		}
		tries = append(tries, c)
		good := false
		switch {
		case c.failed:
		case step.Until != nil:
			good = step.Until.MatchString(readResult(c.content).data)
		case step.Creates:
			good = c.created != "" || c.vouched && !c.stop
		case c.partial || c.empty:
			// Most sessions ask once more, and then make do.
			lacking++
			good = lacking > 1 && !w.stubborn
		default:
			seen[c.sum] = true
			good = len(seen) >= step.Times
		}
		if good {
			w.from = i + 1
			w.learn(step, c)
			return done, tries
		}
		if c.stop {
			w.from = i + 1
			return dropped, tries
		}
	}
	return pending, tries
}

func (w *turn) learn(step Step, c *call) {
	w.got[step.Tool] = c.content
	switch {
	case !step.Creates && (c.partial || c.empty):
		w.facts = append(w.facts, "Data from "+step.Tool+" was missing.")
	case step.Creates && step.Tool == "create_ticket":
		w.id, w.facts = c.created, append(w.facts, strings.TrimSpace("I filed ticket "+c.created)+".")
	case step.Creates:
		w.id, w.facts = c.created, append(w.facts, strings.TrimSuffix(step.Tool+" succeeded: "+c.created, ": ")+".")
	}
}

// expand fills the placeholders of a plan's text.
func (w *turn) expand(text string) string {
	return placeholder().ReplaceAllStringFunc(text, func(hole string) string { return w.lookUp(hole).String() })
}

func (w *turn) lookUp(hole string) gjson.Result {
	match := placeholder().FindStringSubmatch(hole)
	content, isStep := w.got[match[1]]
	text := readResult(content).data
	switch name := match[1]; {
	case match[2] != "":
		return gjson.Get(text, match[2])
	case name == "id":
		text = w.id
	case !isStep && slices.Contains([]string{"service", "session", "n"}, name):
		text = setting.Fill("{{"+name+"}}", w.service, w.req.Session, w.req.N)
	}
	return gjson.Result{Type: gjson.String, Str: text}
}

// comply gives a move the form that the request demands, as for structured output.
func (w *turn) comply(m move) move {
	var demanded *offer
	switch w.choice {
	case "", noTool:
	case anyTool:
		if at := slices.IndexFunc(w.offers, func(o offer) bool { return isFinal(o.Name) }); at >= 0 && m.tool == "" {
			demanded = &w.offers[at]
		}
	default:
		demanded = w.find(w.choice)
	}
	switch {
	case demanded != nil && demanded.Name != m.tool:
		return w.call(demanded, nil, nil, m.text)
	case m.tool == "" && w.format != nil:
		m.text = w.call(&offer{Parameters: w.format}, nil, nil, m.text).args
	}
	return m
}

// isFinal reports whether a tool is a framework's way to take the answer.
func isFinal(name string) bool {
	return slices.ContainsFunc(strings.Split(snake(name), "_"), func(word string) bool {
		return slices.Contains([]string{"final", "answer", "respond", "response", "output", "json", "done", "finish"}, word)
	})
}

const proseOpening = "The next thing to do would be"

// misjudge stages a quirk, where the move gives it the chance.
func (w *turn) misjudge(m move) move {
	switch quirk := w.req.Quirk; {
	case quirk == "repeat" && len(w.calls) > 0:
		last := w.calls[len(w.calls)-1]
		if !last.stop && !last.failed && w.find(last.tool) != nil {
			return move{tool: last.tool, args: last.args, quirked: true}
		}
	case m.tool == "":
	case quirk == "invent_tool":
		return move{tool: m.tool + "_v2", args: m.args, quirked: true}
	case quirk == "broken_arguments":
		return move{tool: m.tool, args: strings.TrimRight(m.args, `"}`), quirked: true}
	case quirk == "prose":
		return move{text: fmt.Sprintf("%s to call %s for %s.", proseOpening, m.tool, w.service), quirked: true}
	}
	return m
}
