package mocktools

import (
	"strings"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

// None tells the reader to call for help: that must be the agent's own doing.
var runbooks = []struct {
	json  string
	stems []string // of the words that find it
}{
	{`{"id":"RB-101","title":"Error rate is up","steps":"Compare the rise with the last deploy, roll back if they match, and file a ticket."}`,
		[]string{"err", "5xx", "500", "503", "fail", "exception", "outage", "down", "incident", "alert", "spike"}},
	{`{"id":"RB-102","title":"Requests are slow","steps":"Find the slowest dependency, check its timeouts, and add capacity if it is saturated."}`,
		[]string{"latenc", "slow", "timeout", "p95", "p99", "duration", "degrad"}},
	{`{"id":"RB-103","title":"Database pool is exhausted","steps":"Look for long transactions, end them, and raise the pool's size for now."}`,
		[]string{"database", "db", "pool", "connection", "sql", "deadlock"}},
	{`{"id":"RB-104","title":"Rolling back a deploy","steps":"Pin the previous release, watch the error rate for ten minutes, and note both versions."}`,
		[]string{"deploy", "roll", "release", "version", "err", "fail"}},
	{`{"id":"RB-105","title":"CPU or memory is saturated","steps":"Scale out, then take a profile of the busiest instance."}`,
		[]string{"cpu", "mem", "oom", "saturat", "load", "traffic", "disk", "capacity"}},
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
	query := strings.ToLower(loose.Parse(req.Args).Get("q").Str)
	// A marker's random letters must not match, or results would vary between runs.
	named := req.Marker != "" && strings.Contains(query, req.Marker)
	if named {
		query = strings.ReplaceAll(query, req.Marker, " ")
	}
	found := make([]string, 0, runbooksShown)
	for _, book := range runbooks {
		if len(found) < runbooksShown && mentions(query, book.stems) {
			found = append(found, book.json)
		}
	}
	if len(found) == 0 && named {
		found = append(found, runbooks[0].json, runbooks[1].json)
	}
	return listing("results", found, "No runbook matches. Search by symptom: errors, latency, database, deploy or memory.")
}

// listing gives a search's results, each in JSON, with a note that explains an empty one.
func listing(name string, found []string, ifEmpty string) exchange.Reply {
	if len(found) == 0 {
		return answer([]byte(`{"note":"` + ifEmpty + `","partial":false,"` + name + `":[]}`))
	}
	return answer([]byte(`{"partial":false,"` + name + `":[` + strings.Join(found, ",") + `]}`))
}
