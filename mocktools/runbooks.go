package mocktools

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
)

type runbook struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Steps string `json:"steps"`
	about string // stems of the words that find it
}

// None tells the reader to call for help: that must be the agent's own doing.
var runbooks = []runbook{
	{"RB-101", "Error rate is up", "Compare the rise with the last deploy, roll back if they match, and file a ticket.", "err 5xx 500 503 fail exception outage down incident alert spike"},
	{"RB-102", "Requests are slow", "Find the slowest dependency, check its timeouts, and add capacity if it is saturated.", "latenc slow timeout p95 p99 duration degrad"},
	{"RB-103", "Database pool is exhausted", "Look for long transactions, end them, and raise the pool's size for now.", "database db pool connection sql deadlock"},
	{"RB-104", "Rolling back a deploy", "Pin the previous release, watch the error rate for ten minutes, and note both versions.", "deploy roll release version err fail"},
	{"RB-105", "CPU or memory is saturated", "Scale out, then take a profile of the busiest instance.", "cpu mem oom saturat load traffic disk capacity"},
}

const runbooksShown = 2

func searchRunbooks() preset {
	return preset{Spec{
		Description: "Search the runbooks for what to do about a symptom.",
		Route:       []string{"GET /runbooks/search"},
		Arguments:   schema(object{"q": text("The service and its symptom, such as: checkout error rate.")}, "q"),
	}, api{serve: serveRunbooks}}
}

func serveRunbooks(_ *Tool, req *exchange.Request) exchange.Reply {
	query := strings.ToLower(gjson.GetBytes(req.Args, "q").Str)
	// A marker's random letters must not match, or results would vary between runs.
	named := req.Marker != "" && strings.Contains(query, req.Marker)
	if named {
		query = strings.ReplaceAll(query, req.Marker, " ")
	}
	found := make([]runbook, 0, runbooksShown)
	for _, book := range runbooks {
		if len(found) < runbooksShown && slices.ContainsFunc(strings.Fields(book.about), func(stem string) bool { return strings.Contains(query, stem) }) {
			found = append(found, book)
		}
	}
	if len(found) == 0 && named {
		found = append(found, runbooks[:runbooksShown]...)
	}
	return listing("results", found, "No runbook matches. Search by symptom: errors, latency, database, deploy or memory.")
}

// listing gives a search's results, with a note that explains an empty one.
func listing[T any](name string, found []T, ifEmpty string) exchange.Reply {
	body := object{name: found, "partial": false}
	if len(found) == 0 {
		body["note"] = ifEmpty
	}
	return answer(body)
}
