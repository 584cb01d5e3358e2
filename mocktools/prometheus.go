package mocktools

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

const (
	mostSteps = 11_000 // Prometheus's own limit
	// instances is the number of series in every result. With fewer than three,
	// a sample's [time, value] could be the longest array, which partial halves.
	instances = 3
)

func prometheus() preset {
	return preset{Spec{
		Description: "Evaluate a PromQL query at one time, or over a range if start, end and step are given.",
		Route:       []string{"GET /api/v1/query", "POST /api/v1/query", "GET /api/v1/query_range", "POST /api/v1/query_range"},
		Arguments: schema(object{
			"query": text(`PromQL, such as rate(http_errors_total{service="checkout"}[5m]).`),
			"time":  text("When to evaluate: RFC 3339 or Unix seconds."),
			"start": text("The range's start: RFC 3339 or Unix seconds."),
			"end":   text("The range's end: RFC 3339 or Unix seconds."),
			"step":  text("The time between points, such as 60s."),
		}, "query"),
	}, api{
		serve: servePrometheus, refusal: prometheusRefusal, route: prometheusRoute,
		untyped: []string{"time", "start", "end", "step"},
		check: func(req *exchange.Request) string {
			_, problem := readSteps(req, time.Now())
			return problem
		},
		finish: func(body []byte, flagged bool) []byte {
			return setIf(flagged, body, "warnings", []string{"partial response: a store timed out, so some data is missing"})
		},
	}}
}

func prometheusRoute(args gjson.Result) string {
	if args.Get("start").String() != "" {
		return "GET /api/v1/query_range"
	}
	return "GET /api/v1/query"
}

// steps are the times at which a query is evaluated. An instant query has no step.
type steps struct {
	start, end time.Time
	step       time.Duration
}

// readSteps is as strict as Prometheus, so that a client which it refuses is refused here.
func readSteps(req *exchange.Request, now time.Time) (s steps, problem string) {
	args := loose.Parse(req.Args)
	path := prometheusRoute(args)
	if !req.MCP {
		path = req.HTTP.URL.Path
	}
	read := func(name string) time.Time {
		given := args.Get(name).String()
		at, err := time.Parse(time.RFC3339, given)
		if unix, ok := parseUnix(given); ok {
			return unix
		} else if err != nil && problem == "" {
			problem = fmt.Sprintf("invalid parameter %q: %.60q is neither RFC 3339 nor Unix seconds", name, given)
		}
		return at
	}
	if !strings.HasSuffix(path, "_range") {
		if args.Get("time").String() != "" {
			now = read("time")
		}
		return steps{start: now, end: now}, problem
	}
	s.start, s.end = read("start"), read("end")
	step := args.Get("step").String()
	if seconds, err := strconv.ParseFloat(step, 64); err == nil {
		s.step = time.Duration(seconds * float64(time.Second))
	} else if d, err := model.ParseDuration(step); err == nil {
		s.step = time.Duration(d)
	}
	switch {
	case problem != "":
	case s.end.Before(s.start):
		problem = `invalid parameter "end": it is before start`
	case s.step <= 0:
		problem = `invalid parameter "step": it must be a positive duration, such as 60s`
	case s.end.Sub(s.start)/s.step > mostSteps:
		problem = fmt.Sprintf("the range has more than %d points, so raise step", mostSteps)
	}
	return s, problem
}

var equalLabel = regexp.MustCompile(`(\w+)\s*=\s*"([^"\\]*)"`)

func servePrometheus(t *Tool, req *exchange.Request) exchange.Reply {
	query := loose.Parse(req.Args).Get("query").Str
	s, _ := readSteps(req, req.Time)
	matchers := equalLabel.FindAllStringSubmatch(query, -1)
	kind, layout := "matrix", `{"metric":%s,"values":[%s]},`
	if s.step == 0 {
		kind, layout = "vector", `{"metric":%s,"value":%s},`
	}
	out := fmt.Appendf(nil, `{"status":"success","data":{"resultType":%q,"result":[`, kind)
	var samples []byte
	for i := range instances {
		labels := map[string]string{"instance": fmt.Sprintf("10.0.0.%d:8080", 11+i)}
		series := newSeries(t.set.Seed, labels["instance"], query)
		for _, match := range matchers {
			labels[match[1]] = match[2]
		}
		labels["replica"] = strconv.Itoa(i) // so that series differ even where the query names an instance
		samples = samples[:0]
		for at := s.start; !at.After(s.end); at = at.Add(max(s.step, 1)) {
			samples = strconv.AppendFloat(append(samples, ",["...), float64(at.UnixMilli())/1000, 'f', -1, 64)
			samples = append(series.appendValue(append(samples, `,"`...), at, req.Time), `"]`...)
		}
		out = fmt.Appendf(out, layout, marshal(labels), samples[1:])
	}
	return answer(append(out[:len(out)-1], "]}}"...))
}

func prometheusRefusal(r *exchange.Reply) any {
	kind := map[int]string{
		http.StatusBadRequest: "bad_data", http.StatusNotFound: "not_found", http.StatusUnprocessableEntity: "execution",
		499: "canceled", http.StatusInternalServerError: "internal", http.StatusServiceUnavailable: "timeout",
	}[r.Status]
	return object{"status": "error", "errorType": cmp.Or(kind, "unavailable"), "error": r.Error}
}
