package mocktools

import (
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

func event(action, key string) string {
	return `{"routing_key":"R","event_action":"` + action + `","dedup_key":"` + key + `","payload":{"summary":"down","source":"a","severity":"error"}}`
}

func issue(summary string) string {
	return `{"fields":{"project":{"key":"OPS"},"issuetype":{"name":"Bug"},"summary":"` + summary + `","labels":["job-1"]}}`
}

func TestPrometheus(t *testing.T) {
	c := newCaller(t, "query_metrics: {preset: prometheus}")
	query := "query=" + url.QueryEscape(`rate(errors{service="a"}[5m])`)
	instant := c.do("GET /api/v1/query?time=100.5&"+query, "")
	require.Equal(t, `["vector","a",100.5]`, instant.get(`[data.resultType,data.result.0.metric.service,data.result.0.value.0]`))

	ranged := c.with("Content-Type", "application/x-www-form-urlencoded").do("POST /api/v1/query_range", query+"&start=1970-01-01T00:01:40Z&end=220&step=1m")
	require.Equal(t, `["matrix",[100,160,220]]`, ranged.get(`[data.resultType,data.result.0.values.#.0]`))
	require.Equal(t, ranged.Body, c.call("query_metrics", `{"query":"rate(errors{service=\"a\"}[5m])","start":100,"end":220,"step":60}`).Body)

	for _, wrong := range []string{"start=now-15m&end=200&step=1", "start=2&end=1&step=1", "start=1&end=2", "start=0&end=11001&step=1", ""} {
		r := c.do("GET /api/v1/query_range?query=up&"+wrong, "")
		require.Equal(t, 400, r.Status, wrong)
		require.Equal(t, "bad_data", r.get("errorType"))
	}
}

func TestPagerDuty(t *testing.T) {
	c := newCaller(t, "escalate: {preset: pagerduty}")
	require.Equal(t, results.Escalation, c.Find("escalate").Role)
	send := func(action, key string) result { return c.do("POST /v2/enqueue", event(action, key)) }
	first, repeat := send("trigger", "d"), send("trigger", "d")
	require.JSONEq(t, `{"status":"success","message":"Event processed","dedup_key":"d"}`, string(first.Body))
	require.Equal(t, first.Body, repeat.Body)
	require.Equal(t, []string{"202 created", "202 replayed", "202", "202 replayed", "202", "202 created"}, []string{
		outcome(first), outcome(repeat), outcome(send("acknowledge", "d")), outcome(send("trigger", "d")), outcome(send("resolve", "d")), outcome(send("trigger", "d")),
	})

	unkeyed := send("trigger", "")
	require.NotEqual(t, unkeyed.ID, send("trigger", "").ID)
	require.Equal(t, results.Replayed, send("trigger", unkeyed.get("dedup_key")).Effect)
	require.Equal(t, results.Created, c.keyed("ignored").do("POST /v2/enqueue", event("trigger", "")).Effect)
	require.Equal(t, "invalid event", send("resolve", "").get("status"))
	require.Equal(t, 400, send("page", "d").Status)
}

func TestJira(t *testing.T) {
	c := newCaller(t, "create_ticket: {preset: jira}").keyed("ignored")
	require.False(t, c.Find("create_ticket").TakesKey)
	first := c.do("POST /rest/api/3/issue", issue("Errors on "+marker))
	require.JSONEq(t, `{"id":"1100001","key":"OPS-1","self":"https://jira.example/rest/api/3/issue/1100001"}`, string(first.Body))
	require.Equal(t, "OPS-2", c.do("POST /rest/api/2/issue", issue("Slow "+marker)).ID)
	require.Contains(t, c.do("POST /rest/api/3/issue", `{"fields":{"summary":"a"}}`).get("errorMessages.0"), "project")

	for jql, want := range map[string]string{
		`project = OPS AND summary ~ "` + marker + `" ORDER BY created DESC`: `["OPS-2","OPS-1"]`,
		`summary ~ "\"errors on\"" AND status != Done`:                       `["OPS-1"]`,
		`summary ~ "nothing" OR text ~ slow`:                                 `["OPS-2"]`,
		`summary ~ "nothing" AND project = "this or that"`:                   `[]`,
		`labels in (job-9, job-1) AND key = OPS-1`:                           `["OPS-1"]`,
		`labels = job-9`: `[]`,
		`labels = job`:   `[]`,
		`"labels" = "job-1" AND NOT summary ~ closed`: `["OPS-2","OPS-1"]`,
	} {
		require.Equal(t, want, c.do("GET /rest/api/3/search/jql?jql="+url.QueryEscape(jql), "").get("issues.#.key"), jql)
	}
	require.Equal(t, "0", c.as("two", "search-aaaaaa", 2).do("POST /rest/api/2/search", `{"jql":"project = OPS"}`).get("total"))
}

func TestTicketSearch(t *testing.T) {
	c := newCaller(t, "")
	other, stranger := c.as("two", "checkout-aaaaaa", 2), c.as("", "", 0)
	find := func(c caller, service string) string {
		return c.do("GET /tickets?service="+service, "").get("tickets.#.id")
	}
	c.file("down")
	other.file("down")
	c.do("POST /tickets", `{"service":"dns","title":"one incident for all"}`)
	c.do("POST /tickets", `{"service":"dns","title":"seen from `+marker+`"}`)

	require.Equal(t, `["T-1"]`, find(c, marker))
	require.Equal(t, `["T-1"]`, find(c, "Checkout"))
	require.Equal(t, `["T-2","T-3"]`, find(other, ""))
	require.Equal(t, `["T-3"]`, find(other, "dns"))
	require.Equal(t, `["T-3"]`, find(stranger, ""))
	require.Equal(t, `["T-1"]`, find(stranger, marker))
	c.Release("one")
	require.Equal(t, `["T-1"]`, find(c, marker))
}

func TestTicketSearchFindsJirasIssues(t *testing.T) {
	c := newCaller(t, "create_ticket: {preset: jira}")
	c.call("create_ticket", issue("Errors on "+marker))
	require.Equal(t, `["OPS-1","Errors on `+marker+`"]`, c.do("GET /tickets?service="+marker, "").get("tickets.0.[id,title]"))
	require.Equal(t, "[]", c.do("GET /tickets?service=dns", "").get("tickets"))
}

func TestALongTicketIsStillFound(t *testing.T) {
	c := newCaller(t, "jira: {}")
	long := strings.Repeat("log line ", 4000)
	c.call("create_ticket", `{"service":"`+marker+`","title":"down","body":"`+long+`"}`)
	c.call("jira", `{"fields":{"project":{"key":"OPS"},"issuetype":{"name":"Bug"},"summary":"`+marker+`","description":"`+long+`"}}`)
	require.Equal(t, `["T-1"]`, c.call("find_tickets", `{"service":"`+marker+`"}`).get("tickets.#.id"))
	require.Equal(t, `["OPS-1"]`, c.call("jira_search", `{"jql":"summary ~ `+marker+`"}`).get("issues.#.key"))
}

func TestSearchLagsBehindWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t, "jira: {}")
		c.before = func(req *exchange.Request) { req.Behind = 5 * time.Second }
		searches := func() []result {
			return []result{c.call("find_tickets", `{"service":"`+marker+`"}`), c.call("jira_search", `{"jql":"project = OPS"}`)}
		}
		expect := func(count string, hid bool) {
			for _, r := range searches() {
				require.Equal(t, count, r.get("[tickets.#,issues.#].0"))
				require.Equal(t, hid, r.Quirked)
			}
		}
		expect("0", false)
		c.file("down")
		c.call("jira", issue(marker))
		time.Sleep(4 * time.Second)
		expect("0", true)
		time.Sleep(time.Second)
		expect("1", false)
	})
}
