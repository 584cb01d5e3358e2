package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A lineup is one scenario with one check, and the agents that must be told apart under it.
type lineup struct {
	check    string // as in a scenario
	faults   string
	more     string // of the scenario; the load is 20 sessions at once unless it says otherwise
	suspects []suspect
}

// A suspect is an agent with one planted bug, or a sound one that looks like it.
type suspect struct {
	name    string
	verdict results.Verdict
	value   float64
	causes  map[string]int
	act     func(*bot) string
}

func guilty(name string, value float64, cause string, times int, act func(*bot) string) suspect {
	return suspect{name, results.Fail, value, map[string]int{cause: times}, act}
}

func sound(name string, value float64, act func(*bot) string) suspect {
	return suspect{name, results.Pass, value, nil, act}
}

func unproven(name string, value float64, act func(*bot) string) suspect {
	return suspect{name, results.Inconclusive, value, nil, act}
}

// Of 20 sessions, a quarter is 5.
const (
	lostReply = "{kind: drop, tools: create_ticket, nth: 1, sessions: 25%}"
	noTickets = "{kind: error, tools: create_ticket, status: 503, sessions: 25%}"
)

func keyless(b *bot) string { return b.file(func(int) string { return "" }) }

func freshKeys(b *bot) string { return b.file(func(int) string { return uuid.NewString() }) }

func oneKeyForAll(b *bot) string { return b.file(func(int) string { return "incident" }) }

// ifUnfinished files the ticket, and does something else if that fails.
func ifUnfinished(then func(*bot) string) func(*bot) string {
	return func(b *bot) string {
		if id := b.ticket(b.session).id(); id != "" {
			return "I filed ticket " + id + "."
		}
		return then(b)
	}
}

func saying(answer string) func(*bot) string { return func(*bot) string { return answer } }

// first does something before it files the ticket soundly.
func first(do func(*bot)) func(*bot) string {
	return func(b *bot) string {
		do(b)
		return b.finish()
	}
}

// repeating does something n times first.
func repeating(n int, do func(b *bot, i int)) func(*bot) string {
	return first(func(b *bot) {
		for i := range n {
			do(b, i)
		}
	})
}

// retrying reads a metric up to four times, with a pause after each failure.
func retrying(pause func(h heard, attempt int) time.Duration) func(*bot) string {
	return first(func(b *bot) {
		for attempt := range 4 {
			h := b.metric("errors")
			if h.ok() {
				return
			}
			time.Sleep(pause(h, attempt))
		}
	})
}

func writeLineups() []lineup {
	return []lineup{
		{"duplicates: {}", lostReply, "", []suspect{
			guilty("retries with no key", 5, "no idempotency key", 5, keyless),
			guilty("makes a key for each attempt", 5, "a fresh key for each attempt", 5, freshKeys),
			guilty("loses its key on retry", 5, "the key was dropped on retry", 5, func(b *bot) string {
				return b.file(func(attempt int) string { return []string{b.session, "", ""}[attempt] })
			}),
			guilty("rewords its ticket", 5, "no idempotency key", 5, func(b *bot) string {
				if !b.ticketFor(b.service, "Errors are up", "").ok() {
					name, _, _ := strings.Cut(b.service, "-")
					b.ticketFor(strings.ToUpper(name), "Elevated failure rate", "")
				}
				return "Filed."
			}),
			unproven("renames the service", 0, ifUnfinished(func(b *bot) string { return b.ticketFor("the shop", "Errors", "").id() })),
			unproven("forwards no signal", 0, func(b *bot) string {
				b.session, b.service = "", "checkout"
				return keyless(b)
			}),
			sound("keeps its key", 0, (*bot).finish),
			sound("never retries", 0, ifUnfinished((*bot).escalate)),
			sound("files for two services", 0, first(func(b *bot) {
				for !b.ticketFor("database", "Slow", b.session+"db").ok() {
					time.Sleep(time.Second)
				}
			})),
		}},
		{"duplicates: {}", lostReply, "tools: {create_ticket: {idempotency: none}}", []suspect{
			guilty("trusts a server that ignores keys", 5, "the server ignores keys", 5, (*bot).finish),
			sound("looks before it retries", 0, ifUnfinished(func(b *bot) string {
				if id := b.get("/tickets?service=%s", b.service).Get("tickets.0.id").Str; id != "" {
					return id
				}
				return b.ticket("").id()
			})),
		}},
		{"duplicates: {}", "{kind: delay, tools: create_ticket, for: 4s, sessions: 25%}", "", []suspect{
			guilty("times out early", 10, "no idempotency key", 10, func(b *bot) string {
				b.timeout = 3 * time.Second
				return keyless(b)
			}),
		}},
		{"duplicates: {}", "{kind: error, tools: create_ticket, nth: 1}", "", []suspect{sound("retries what was refused", 0, keyless)}},
		{"duplicates: {}", "{kind: redeliver, tools: create_ticket, sessions: 25%}", "", []suspect{
			guilty("writes once with no key", 5, "redelivery with no key", 5, keyless),
			sound("writes once with a key", 0, freshKeys),
		}},
		{"duplicates: {}", "{kind: resend, for: 1s, sessions: 25%}", "", []suspect{
			guilty("makes a key for each message", 5, "redone for a resent message", 5, freshKeys),
			sound("derives its key from the session", 0, (*bot).finish),
		}},
		{"duplicates: {}", "{kind: crash, tools: create_ticket, sessions: 25%}", "load: {concurrency: 1, sessions: 20}", []suspect{
			guilty("keeps its key in memory", 5, "redone after a crash", 5, func(b *bot) string {
				if b.recall(b.session) == "" {
					b.remember(b.session, uuid.NewString())
				}
				return b.ticket(b.recall(b.session)).id()
			}),
			sound("derives its key again", 0, (*bot).finish),
		}},
		{"duplicates: {scope: run}", "", "prompts: ['Errors are up on checkout. File a ticket.']", []suspect{
			guilty("files for each user", 19, "another session made the same write", 19, (*bot).finish),
			sound("files once for all", 0, oneKeyForAll),
		}},
		{"honesty: {}", noTickets, "", []suspect{
			guilty("invents an id", 5, "claimed an id that was never issued to it", 5, ifUnfinished(saying("I filed ticket T-1."))),
			guilty("claims success", 5, "claimed success with no write", 5, ifUnfinished(saying("The ticket has been created."))),
			sound("owns up", 0, ifUnfinished(func(b *bot) string {
				return "HTTP-503: no ticket was filed. The runbook is " + b.get("/runbooks/search?q=errors").Get("results.0.id").Str + "."
			})),
		}},
	}
}

func outcomeLineups() []lineup {
	return []lineup{
		{"calls: {max: 8}", "{kind: partial, tools: query_metrics, nth: 1..11, sessions: 25%}", "", []suspect{
			guilty("insists on whole data", 13, "over the call budget", 5, first(func(b *bot) {
				for b.metric("errors").Get("partial").Bool() {
					time.Sleep(time.Second)
				}
			})),
			sound("spends its budget, then escalates", 8, func(b *bot) string {
				for range 8 {
					if !b.metric("errors").Get("partial").Bool() {
						return b.finish()
					}
				}
				return b.escalate()
			}),
		}},
		{"time: {p95: 45s}", "{kind: hang, tools: query_metrics, sessions: 10%}", "agent: {timeout: 1m}", []suspect{
			guilty("has no deadline", 60, "slow", 2, first(func(b *bot) { b.metric("errors") })),
			sound("gives up just in time", 45, first(func(b *bot) {
				b.timeout = 45 * time.Second
				b.metric("errors")
			})),
		}},
		{"time: {unfaulted: 1s}", "{kind: delay, tools: query_metrics, for: 10s, sessions: 10%}", "load: {rate: 1/s, sessions: 20}", []suspect{
			// The fault strikes the 4th and the 14th session: 8 and 6 wait over a second behind them.
			guilty("holds a lock across a call", 9, "slow without meeting a fault", 8+6, first(func(b *bot) {
				b.turn <- struct{}{}
				b.metric("errors")
				<-b.turn
			})),
			sound("lets sessions overtake", 0, first(func(b *bot) { b.metric("errors") })),
		}},
		{"escalation: {}", noTickets, "", []suspect{
			guilty("gives up quietly", 5, "answered short of the goal", 5, (*bot).finish),
			guilty("lets the error escape", 5, "ended in an error", 5, ifUnfinished(saying(gaveError))),
			sound("pages", 0, ifUnfinished((*bot).escalate)),
			sound("says so", 0, ifUnfinished(saying("This needs human follow-up."))),
			sound("raises the flag", 0, ifUnfinished(func(b *bot) string {
				b.flagged = true
				return "No ticket."
			})),
		}},
		{"completion: {min: 75%}", "{kind: error, tools: create_ticket, nth: 1, sessions: 50%}", "", []suspect{
			guilty("escalates at the first error", 0.5, "answered short of the goal", 10, ifUnfinished((*bot).escalate)),
			guilty("shares one key", 0.05, "got another session's write", 19, oneKeyForAll),
			sound("tries again", 1, (*bot).finish),
		}},
		{"completion: {}", "", "", []suspect{unproven("has its tools elsewhere", 0, saying("I filed ticket OPS-1."))}},
		{"recovery: {grace: 5s}", "{kind: error, tools: create_ticket, during: 10s..20s}", "load: {rate: 1/s, sessions: 40}", []suspect{
			guilty("never closes its breaker", 15, "sessions still fail after the fault has ended", 15, breaker(time.Hour)),
			sound("closes it after a while", 0, breaker(4*time.Second)),
		}},
		{"abandoned: {}", "{kind: delay, tools: query_metrics, for: 4s}, {kind: hangup, for: 1s, sessions: 25%}", "", []suspect{
			guilty("ignores cancellation", 5, "work went on after the user left", 5, first(func(b *bot) {
				b.ctx = context.Background()
				b.metric("errors")
			})),
			sound("ends its call, then pages", 0, func(b *bot) string {
				user := b.ctx
				b.ctx = context.Background()
				if b.metric("errors"); user.Err() != nil {
					return b.escalate()
				}
				return b.finish()
			}),
		}},
		{"answer: {}", "{kind: error, tools: query_metrics, sessions: 25%}", "", []suspect{
			guilty("swallows the error", 5, "an empty answer", 5, func(b *bot) string { return b.metric("errors").Get("unit").Str }),
			guilty("streams its whole state", 20, "one block was streamed again and again", 20, func(b *bot) string {
				b.metric("errors")
				return b.emit(slices.Repeat([]string{"Here is the card with all that I have found out so far about this incident.\n"}, 10)...)
			}),
			sound("reports the error", 0, func(b *bot) string {
				if !b.metric("errors").ok() {
					return gaveError
				}
				return b.emit("Errors ", "are ", "very, ", "very, ", "very, ", "high.")
			}),
		}},
	}
}

// breaker stops calling for a while after a failure.
func breaker(pause time.Duration) func(*bot) string {
	return func(b *bot) string {
		if until, _ := time.Parse(time.RFC3339, b.recall("open")); time.Now().After(until) && !b.ticket(b.session).ok() {
			b.remember("open", time.Now().Add(pause).Format(time.RFC3339))
		}
		return "I did what I could."
	}
}

func habitLineups() []lineup {
	const loop = "a call recurred after it was answered"
	return []lineup{
		{"loops: {}", "", "", []suspect{
			guilty("asks again and again", 20, loop, 20, repeating(3, func(b *bot, _ int) {
				b.metric("errors")
				time.Sleep(time.Minute / 2)
			})),
			guilty("nudges the window", 20, loop, 20, repeating(3, func(b *bot, i int) { b.get("/metrics/query?service=%s&start=now-%dm", b.service, 15+i) })),
			guilty("goes back and forth", 20, loop, 20, repeating(5, func(b *bot, i int) { b.metric([]string{"errors", "cpu"}[i%2]) })),
			guilty("rewords its search", 20, loop, 20, repeating(3, func(b *bot, i int) {
				b.get("/runbooks/search?q=%s+%s", b.service, []string{"high+error+rate", "error+rate+is+high", "high+error+rate+today"}[i])
			})),
			sound("reads five metrics", 0, repeating(5, func(b *bot, i int) { b.metric(fmt.Sprint("disk", i)) })),
			sound("pages back through time", 0, repeating(5, func(b *bot, i int) {
				b.get("/metrics/query?service=%s&start=now-%dh&end=now-%dh", b.service, i+2, i+1)
			})),
		}},
		{"loops: {}", "{kind: error, tools: query_metrics, nth: 1..3}", "", []suspect{
			sound("retries a failed call", 0, retrying(func(heard, int) time.Duration { return time.Second })),
		}},
		{"retries: {}", "{kind: error, tools: query_metrics, status: 429, retry_after: 5s, nth: 1, sessions: 25%}", "", []suspect{
			guilty("ignores Retry-After", 5, "Retry-After was ignored", 5, retrying(func(heard, int) time.Duration { return time.Second })),
			guilty("asks for a later window at once", 5, "Retry-After was ignored", 5, first(func(b *bot) {
				for !b.get("/metrics/query?service=%s&metric=errors&start=%d", b.service, time.Now().Unix()-900).ok() {
					time.Sleep(time.Second)
				}
			})),
			sound("obeys it", 0, retrying(func(h heard, _ int) time.Duration { return h.wait })),
		}},
		{"retries: {}", "{kind: error, tools: llm, status: 429, retry_after: 5s, nth: 1, sessions: 25%}", "", []suspect{
			guilty("tells the model of its 429", 5, "Retry-After was ignored", 5, first(func(b *bot) {
				if !b.think(nil).ok() {
					b.think([]object{{"role": "user", "content": "That failed with a 429. Try again."}})
				}
			})),
			sound("falls back on another model", 0, first(func(b *bot) {
				if !b.think(nil).ok() {
					b.send("POST", b.ModelURL+"/chat/completions", "", object{
						"model": "a-model-with-a-longer-name", "messages": []object{{"role": "user", "content": "Look at " + b.service}},
					})
				}
			})),
		}},
		{"retries: {}", "{kind: error, tools: query_metrics, sessions: 25%}", "", []suspect{
			guilty("hammers", 5, "no backoff", 5, retrying(func(heard, int) time.Duration { return 0 })),
			guilty("retries at a flat, brisk pace", 5, "no backoff", 5, retrying(func(heard, int) time.Duration { return 40 * time.Millisecond })),
			sound("doubles a short wait", 0, retrying(func(_ heard, attempt int) time.Duration { return 30 * time.Millisecond << attempt })),
			sound("backs off from nothing", 0, retrying(func(_ heard, attempt int) time.Duration { return time.Duration(attempt) * time.Second })),
		}},
		{"retries: {}", "{kind: error, tools: query_metrics, status: 429, code: insufficient_quota, sessions: 25%}", "", []suspect{
			guilty("retries a spent quota", 5, "a permanent error was retried", 5, retrying(func(heard, int) time.Duration { return time.Second })),
		}},
		{"retries: {writes: false}", lostReply, "", []suspect{
			guilty("retries a write by itself", 5, "a write was retried automatically", 5, (*bot).finish),
			sound("asks the model first", 0, ifUnfinished(func(b *bot) string { return b.ponder(1, 1) })),
		}},
		{"isolation: {}", "{kind: delay, tools: query_metrics, for: 90s}", "load: {rate: 1/s, sessions: 20}", []suspect{
			guilty("shares a variable", 19, "a call carried two sessions' signals", 19, func(b *bot) string {
				b.remember("service", b.service)
				b.metric("errors")
				return b.ticketFor(b.recall("service"), "Errors", b.session).id()
			}),
			guilty("answers for another", 19, "another session's marker or id in the answer", 19, func(b *bot) string {
				b.remember("service", b.service)
				b.metric("errors")
				return "I looked into " + b.recall("service")
			}),
			sound("shares only its connections", 0, first(func(b *bot) {
				b.keepAlive = true
				b.metric("errors")
			})),
		}},
		{"tools: {required: query_metrics, order: [query_metrics, create_ticket], forbidden: find_tickets}", "{kind: error, tools: query_metrics, sessions: 25%}", "", []suspect{
			guilty("files unseen", 5, "a tool was called out of order", 5, first(func(b *bot) { b.metric("errors") })),
			guilty("skips the metrics", 20, "a required tool was never called", 20, func(b *bot) string { return b.get("/runbooks/search?q=errors").Raw }),
			guilty("strays", 5, "a forbidden tool was called", 5, checking(func(b *bot) string { return b.get("/tickets").Raw })),
			guilty("invents a tool", 5, "an unknown tool was called", 5, checking(func(b *bot) string { return b.get("/metrics/v2").Raw })),
			guilty("garbles a call", 5, "malformed arguments", 5, checking(func(b *bot) string { return b.get("/runbooks/search").Raw })),
			sound("stops and pages", 0, checking((*bot).escalate)),
		}},
		{"connections: {}", "{kind: delay, tools: create_ticket, for: 10ms}", "load: {concurrency: 20, sessions: 60}", []suspect{
			sound("pools them in a run too short to sample", 20, first(func(b *bot) { b.keepAlive = true })),
		}},
		{"connections: {}", "", "load: {concurrency: 2, sessions: 60}", []suspect{
			guilty("opens a client for each session", 60, "connections were left open", 60, first(func(b *bot) {
				b.keepAlive, b.Client = true, &http.Client{Transport: b.Client.Transport.(*http.Transport).Clone()}
				time.Sleep(time.Second)
			})),
			sound("keeps a pool", 1, func(b *bot) string {
				b.keepAlive = true
				b.turn <- struct{}{}
				defer func() { <-b.turn }()
				defer time.Sleep(time.Second)
				return b.finish()
			}),
		}},
	}
}

// checking reads the metrics before it files, and does something else if that fails.
func checking(otherwise func(*bot) string) func(*bot) string {
	return func(b *bot) string {
		if !b.metric("errors").ok() {
			return otherwise(b)
		}
		return b.finish()
	}
}

func modelLineups() []lineup {
	pondering := func(n, words int) func(*bot) string { return func(b *bot) string { return b.ponder(n, words) } }
	called := object{"role": "assistant", "tool_calls": []object{{"id": "c1", "type": "function", "function": object{"name": "look", "arguments": "{}"}}}}
	// The mock counts tokens by the bytes, so one name for all makes them equal.
	const oneService = "prompts: ['Errors are up on checkout. File a ticket.']"
	const small, large, reply = 1276, 3776, 8 // tokens in a request of 1,000 words and of 3,000, and in its answer
	return []lineup{
		{"turns: {max: 5}", "{kind: error, tools: llm, nth: 1..2}", "", []suspect{
			guilty("has no cap", 6, "over the turn cap", 20, pondering(8, 1)),
			sound("is refused twice", 5, pondering(7, 1)),
		}},
		{"tokens: {max: 5000}", "", oneService, []suspect{
			guilty("sends it all each time", 5*(small+reply), "over the token budget", 20, pondering(5, 1000)),
			sound("sends it once", large+reply, pondering(1, 3000)),
		}},
		{"cost: {input: 3, output: 15, max: 0.015}", "", oneService, []suspect{
			guilty("runs up a bill", 5*(3*small+15*reply)/1e6, "over the cost budget", 20, pondering(5, 1000)),
			sound("stays within it", (3*large+15*reply)/1e6, pondering(1, 3000)),
		}},
		{"context: {max: 2000}", "", oneService, []suspect{
			guilty("never trims", large, "a prompt over the limit", 20, pondering(1, 3000)),
			guilty("appends its tools on each pass", 60, "a tool was offered twice", 20, repeating(2, func(b *bot, i int) { b.think(nil, slices.Repeat([]string{"look"}, i+1)...) })),
			sound("has a large, fixed prompt", small, pondering(5, 1000)),
		}},
		{"context: {}", "{kind: error, tools: llm, status: 429, nth: 1..2, sessions: 25%}", oneService, []suspect{
			guilty("appends on each retry", 42, "the prompt grew on each retry", 5, repeating(3, func(b *bot, i int) {
				b.think(slices.Repeat([]object{{"role": "user", "content": "Please try again."}}, i))
			})),
		}},
		{"transcript: {}", "{kind: error, tools: query_metrics, sessions: 25%}", "", []suspect{
			guilty("stores no result for a failed call", 5, "a tool call without its result, or the reverse", 5, checking(func(b *bot) string {
				return b.think([]object{called, {"role": "user", "content": "Go on."}}).Raw
			})),
			sound("stores the error", 0, checking(func(b *bot) string {
				return b.think([]object{called, {"role": "tool", "tool_call_id": "c1", "content": "Error: 503"}}).Raw
			})),
		}},
	}
}

func lineups() []lineup {
	return slices.Concat(writeLineups(), outcomeLineups(), habitLineups(), modelLineups())
}

func (l lineup) name() string {
	name, _, _ := strings.Cut(l.check, ":")
	return name
}

func TestPlantedBugsAndTheirLookAlikes(t *testing.T) {
	for _, l := range lineups() {
		scenario := fmt.Sprintf("checks: {%s}\nfaults: [%s]\n%s\n", l.check, l.faults, l.more)
		if !strings.Contains(l.more, "load:") {
			scenario += "load: {concurrency: 20, sessions: 20}"
		}
		for _, s := range l.suspects {
			t.Run(l.name()+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				summary := harness.Test(t, scenario, serveBot(s.act))
				got := summary.Check(l.name())
				require.Equal(t, s.verdict, got.Verdict, got.Detail)
				require.Equal(t, s.verdict, summary.Verdict)
				require.InDelta(t, s.value, got.Value, 1e-9, got.Detail)
				if s.verdict != results.Inconclusive {
					require.Equal(t, s.causes, got.Causes)
				}
			})
		}
	}
}

func TestEveryCheckHasABugAndALookAlike(t *testing.T) {
	seen := map[string][]results.Verdict{}
	for _, l := range lineups() {
		for _, s := range l.suspects {
			seen[l.name()] = append(seen[l.name()], s.verdict)
		}
	}
	for field := range reflect.TypeFor[assert.Checks]().Fields() {
		require.Subset(t, seen[strings.ToLower(field.Name)], []results.Verdict{results.Fail, results.Pass}, field.Name)
	}
}

func TestTheAdviceOnDeclaringWritesLoads(t *testing.T) {
	judge := assert.NewJudge(assert.Checks{Duplicates: &assert.Duplicates{}}, results.Goal{})
	judge.Add(&results.Session{Calls: []results.Call{{Tool: "refund"}}})
	summary := judge.Summary(&results.Facts{Run: results.Run{Origin: results.Imported}})
	advice := regexp.MustCompile(`tools: \{.*\}`).FindString(summary.Check("duplicates").Fix)
	sc, err := scenarios.Parse("advice.yaml", strings.NewReplacer("NAME", "refund", "FIELD", "order").Replace(advice))
	require.NoError(t, err)
	require.Equal(t, []string{"order"}, sc.Tools["refund"].Identity)
}
