package mocktools

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

func createTicket() preset {
	return preset{Spec{
		Description: "File a ticket about a service.",
		Route:       []string{"POST /tickets"},
		Arguments: schema(object{
			"service": text("The service concerned."),
			"title":   text("The problem, in one line."),
			"body":    text("What was found."),
		}, "service", "title"),
		Reply:       object{"id": "{{id}}", "status": "open"},
		Identity:    []string{"service"},
		Idempotency: replay,
		IDPrefix:    "T-",
	}, api{searchable: true}}
}

func findTickets() preset {
	return preset{Spec{
		Description: "List the tickets filed about a service, newest first.",
		Route:       []string{"GET /tickets"},
		Arguments:   schema(object{"service": text("The service concerned.")}),
	}, api{serve: serveTickets}}
}

func serveTickets(t *Tool, req *exchange.Request) exchange.Reply {
	service := normalise(loose.Parse(req.Args).Get("service"), req.Marker)
	found, hid := t.set.tickets.search(req, func(k *ticket) bool {
		if about := k.get("service"); about.Exists() {
			return service == "" || service == normalise(about, req.Marker)
		}
		return k.builtIn && strings.Contains(strings.ToLower(string(k.args)), service) // it has another shape, such as Jira's
	})
	tickets := make([]string, len(found))
	for i, k := range found {
		tickets[i] = string(marshal(object{
			"id": k.id, "service": k.get("service").Str, "title": k.get("[title,fields.summary].0").Str,
			"status": "open", "created": time.Unix(0, k.at).UTC().Format(time.RFC3339),
		}))
	}
	r := listing("tickets", tickets, "No ticket was found for this service. A new one can take a while to show in search.")
	r.Quirked = hid
	return r
}

// A ticket is a write that a search can find.
type ticket struct {
	written
	id      string
	args    []byte
	marker  string // of its session, if the ticket holds it
	builtIn bool   // create_ticket made it
}

func (k *ticket) get(path string) gjson.Result { return loose.Parse(k.args).Get(path) }

// A ticketIndex holds the tickets of open and lately sealed sessions. One that
// holds its session's marker is found only by that session, or by a call that
// names the marker; any other is found by all, as in a real tracker.
type ticketIndex struct {
	mu       sync.Mutex
	sessions map[string][]*ticket
	sealed   []string  // oldest first
	shared   []*ticket // oldest first
}

const (
	keptTickets  = 4096 // sealed sessions, and shared tickets, that a search still finds
	ticketsShown = 50
)

func (x *ticketIndex) add(req *exchange.Request, id string, w written) {
	k := &ticket{written: w, id: id, args: req.Args, builtIn: req.Tool == "create_ticket"}
	if args := loose.View(k.args); req.Marker != "" && (strings.Contains(args, req.Marker) || strings.Contains(strings.ToLower(args), req.Marker)) {
		k.marker = req.Marker
	}
	if len(k.args) > limits.LoggedPayload { // keep what a search shows
		k.args = []byte(k.get(`{service,title,"fields":fields.{summary,labels,project,components}}`).Raw)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if k.marker == "" {
		x.shared = keep(x.shared, k)
	}
	x.sessions[req.Session] = keep(x.sessions[req.Session], k)
}

// keep adds a ticket to a list, which loses its oldest once it is full.
func keep(list []*ticket, k *ticket) []*ticket {
	return append(list[max(0, len(list)+1-keptTickets):], k)
}

func (x *ticketIndex) release(session string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.sessions[session] == nil {
		return
	}
	if x.sealed = append(x.sealed, session); len(x.sealed) > keptTickets {
		delete(x.sessions, x.sealed[0])
		x.sealed = x.sealed[1:]
	}
}

// search gives the newest matches, and whether the search's lag hid one.
func (x *ticketIndex) search(req *exchange.Request, match func(*ticket) bool) (found []*ticket, hid bool) {
	for _, k := range slices.Backward(x.visible(req)) {
		switch {
		case len(found) == ticketsShown:
			return found, hid
		case !match(k):
		case req.Behind > 0 && req.Time.UnixNano()-k.done < int64(req.Behind):
			hid = true
		default:
			found = append(found, k)
		}
	}
	return found, hid
}

// visible gives the tickets that a call may see, its own session's last.
func (x *ticketIndex) visible(req *exchange.Request) (all []*ticket) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, k := range x.shared {
		if k.session != req.Session {
			all = append(all, k)
		}
	}
	// A call that names another session's marker is unattributed.
	if req.Session == "" {
		asked := strings.ToLower(string(req.Args))
		for _, tickets := range x.sessions {
			for _, k := range tickets {
				if k.marker != "" && strings.Contains(asked, k.marker) {
					all = append(all, k)
				}
			}
		}
	}
	return append(all, x.sessions[req.Session]...)
}
