package mocktools

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// BenchmarkCall is one session's only call, from Decode to Release, under a new key.
// Its live-B is the memory still held at the end, which must not follow the count.
func BenchmarkCall(b *testing.B) {
	const ticket = `{"service":"` + marker + `","title":"High error rate","body":"The error rate is up. Please look into it.%s"}`
	words := func(size int) string { return strings.Repeat(`It is "up". `, size/12) }
	text := func(size int) string { return fmt.Sprintf(ticket, strings.ReplaceAll(words(size), `"`, `\"`)) }
	rows := func(size int) string {
		return `{"order":"A1","rows":[` + strings.Repeat(`{"sku":"A-1000","count":2},`, size/27) + `{}]}`
	}
	const rowSchema = `{properties: {order: {type: string, enum: [A1]}, rows: {type: array, items: {type: object, properties: {sku: {type: string}, count: {type: integer}}}}}}`
	replies := map[string]string{"/tickets": `{"id":"X-1"}`, "/metrics/query": `{"points":[]}`, "/large": rows(1 << 20)}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, replies[r.URL.Path])
	}))
	defer service.Close()
	upstream := `upstream: "` + service.URL + `"`

	for _, test := range []struct{ name, specs, tool, line, body string }{
		{"ticket", "", "create_ticket", "POST /tickets", text(0)},
		{"ticket-1KB", "", "create_ticket", "POST /tickets", text(1 << 10)},
		{"ticket-1MB", "", "create_ticket", "POST /tickets", text(1 << 20)},
		{"ticket-stripe", "create_ticket: {idempotency: stripe}", "create_ticket", "POST /tickets", text(0)},
		{"metrics", "", "query_metrics", "GET /metrics/query?service=" + marker + "&metric=error_rate", ""},
		{"metrics-window", "", "query_metrics", "GET /metrics/query?service=" + marker + "&metric=error_rate&start=now-15m&end=now", ""},
		{"runbooks", "", "search_runbooks", "GET /runbooks/search?q=" + marker + "+error+rate", ""},
		{"prometheus", "prometheus: {}", "prometheus", "GET /api/v1/query_range?query=up&start=0&end=3600&step=15", ""},
		{"pagerduty", "pagerduty: {}", "pagerduty", "POST /v2/enqueue", event("trigger", "")},
		{"jira", "jira: {}", "jira", "POST /rest/api/3/issue", issue(marker)},
		{"own-1KB", "a: {arguments: " + rowSchema + "}", "a", "POST /a", rows(1 << 10)},
		{"own-1MB", "a: {arguments: " + rowSchema + "}", "a", "POST /a", rows(1 << 20)},
		{"own-reply-1MB", "a: {route: [GET /a], reply: '" + rows(1<<20) + "'}", "a", "GET /a", ""},
		{"proxy-ticket", "create_ticket: {real_writes: true, " + upstream + "}", "create_ticket", "POST /tickets", text(0)},
		{"proxy-metrics", "query_metrics: {" + upstream + "}", "query_metrics", "GET /metrics/query?service=" + marker, ""},
		{"proxy-reply-1MB", "a: {route: [GET /large], " + upstream + "}", "a", "GET /large", ""},
	} {
		b.Run(test.name, func(b *testing.B) {
			c := newCaller(b, test.specs)
			method, target, _ := strings.Cut(test.line, " ")
			tool, in, body := c.Find(test.tool), httptest.NewRequest(method, target, nil), []byte(test.body)
			key, now, n := []string{""}, time.Now(), 0
			in.Header = http.Header{keyHeader: key, "X-Session-Id": key, "Content-Type": {"application/json"}, "User-Agent": {"agent"}, "Accept": {"*/*"}}
			b.ReportAllocs()
			for b.Loop() {
				n++
				key[0] = strconv.Itoa(n)
				req := tool.Decode(in, body)
				req.Session, req.Marker, req.N, req.Time = key[0], marker, n, now
				reply := tool.Serve(context.Background(), req)
				if tool.Encode(req, &reply); !reply.OK() {
					b.Fatal(reply.Error)
				}
				c.Label(&results.Call{Tool: req.Tool, Args: req.Args, Key: req.Key, ResultID: reply.ID, Result: reply.Body}, marker)
				c.Release(req.Session)
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc), "live-B")
			runtime.KeepAlive(c)
		})
	}
}

// BenchmarkNew builds the tools, as each load of a scenario does.
func BenchmarkNew(b *testing.B) {
	for _, count := range []int{0, 100, 1000} {
		b.Run(fmt.Sprint(count, "-own"), func(b *testing.B) {
			var text strings.Builder
			for i := range count {
				fmt.Fprintf(&text, `t%d: {route: ["POST /r%[1]d/{id}/notes"], arguments: {properties: {id: {type: integer}, state: {enum: [a, b]}}}, reply: {id: "{{id}}"}}`+"\n", i)
			}
			specs := readSpecs(b, text.String())
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, Validate(specs))
			}
		})
	}
}
