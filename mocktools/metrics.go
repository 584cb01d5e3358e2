package mocktools

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

const (
	points        = 8 // in any window, so that replies are of one size
	defaultWindow = 30 * time.Minute
	incident      = 10 * time.Minute // how long things have been bad
)

func queryMetrics() preset {
	moment := func(which string) object {
		return text("The window's " + which + ": now, now-15m, RFC 3339 or Unix seconds.")
	}
	return preset{Spec{
		Description: "Read one metric of a service over a window of time, by default the last 30 minutes.",
		Route:       []string{"GET /metrics/query"},
		Arguments: schema(object{
			"service": text("The service to look at."),
			"metric":  text("Such as error_rate, latency_p95, requests or cpu."),
			"start":   moment("start"),
			"end":     moment("end"),
		}, "service"),
	}, api{serve: serveMetrics, check: checkWindow, finish: flagMetrics, untyped: []string{"start", "end"}}}
}

func checkWindow(req *exchange.Request) string {
	_, _, problem := window(loose.Parse(req.Args), time.Now())
	return problem
}

func serveMetrics(t *Tool, req *exchange.Request) exchange.Reply {
	args := loose.Parse(req.Args)
	service, metric := args.Get("service").Str, cmp.Or(args.Get("metric").Str, "error_rate")
	start, end, _ := window(args, req.Time)
	s := newSeries(t.set.Seed, service, metric)

	out := gjson.AppendJSONString(append(make([]byte, 0, 512), `{"service":`...), service)
	out = gjson.AppendJSONString(append(out, `,"metric":`...), metric)
	out = append(append(append(out, `,"unit":"`...), s.unit...), `","points":[`...)
	note := "There is no more data for this window."
	if start.After(req.Time) {
		note = "This window is in the future, so it has no data. Try start=now-30m."
	} else {
		if end.After(req.Time) {
			end = req.Time
		}
		for i := range points {
			at := start.Add(end.Sub(start) / (points - 1) * time.Duration(i)).Round(time.Second)
			out = strconv.AppendInt(append(out, `{"t":`...), at.Unix(), 10)
			out = append(s.appendValue(append(out, `,"v":`...), at, req.Time), "},"...)
		}
		out = out[:len(out)-1]
	}
	return answer(append(append(append(out, `],"partial":false,"note":"`...), note...), `"}`...))
}

func flagMetrics(body []byte, flagged bool) []byte {
	return flagPartial(setIf(flagged, body, "note", "A shard timed out, so some points are missing."), flagged)
}

func window(args gjson.Result, now time.Time) (start, end time.Time, problem string) {
	read := func(name string, otherwise time.Time) (_ time.Time, given bool) {
		text := args.Get(name).String()
		if text == "" {
			return otherwise, false
		}
		at, ok := parseMoment(text, now)
		if !ok {
			problem = fmt.Sprintf("%s %.60q is not a time like now, now-15m, 2026-03-14T09:00:00Z or Unix seconds", name, text)
		}
		return at, true
	}
	end, closed := read("end", now)
	start, _ = read("start", end.Add(-defaultWindow))
	if closed && problem == "" && start.After(end) {
		problem = "start is after end, so swap them"
	}
	return start, end, problem
}

// shorthand turns "last 15 minutes" and "now() - 15min" into "15m" and "-15m".
var shorthand = strings.NewReplacer(" ", "", "now()", "", "now", "", "last", "", "ago", "",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h", "hrs", "h", "hr", "h", "days", "d", "day", "d", "weeks", "w", "week", "w")

// parseMoment reads the ways in which models write a time.
func parseMoment(given string, now time.Time) (time.Time, bool) {
	if at, ok := parseUnix(given); ok {
		return at, true
	}
	offset, _, _ := strings.Cut(shorthand.Replace(strings.ToLower(given)), "/") // Grafana's rounding, as in now-15m/m
	if offset == "" {
		return now, true
	}
	if span, err := model.ParseDuration(strings.TrimLeft(offset, "+-")); err == nil {
		if offset[0] != '+' {
			span = -span
		}
		return now.Add(time.Duration(span)), true
	}
	// An unescaped + in a query arrives as a space.
	for _, given := range []string{given, strings.Replace(given, " ", "+", 1), strings.Replace(given, " ", "T", 1)} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if at, err := time.Parse(layout, given); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

// parseUnix reads seconds since 1970, or milliseconds where seconds would be absurd.
func parseUnix(given string) (time.Time, bool) {
	n, err := strconv.ParseFloat(given, 64)
	if n < 1e11 {
		n *= 1000
	}
	return time.UnixMilli(int64(math.Round(n))), err == nil && n >= 0 && n < 1e14
}

// A series is a metric that was calm until the incident. Its values are a pure
// function of seed, name and time, and all have the same number of digits.
type series struct {
	words     []string // in the names of metrics of its kind
	unit      string
	calm, bad float64
	decimals  int
	seed      uint64
}

var kindsOfSeries = []series{
	{words: []string{"err", "5xx", "5..", "fail"}, unit: "ratio", calm: 0.004, bad: 0.12, decimals: 4},
	{words: []string{"latency", "duration", "p50", "p9"}, unit: "ms", calm: 140, bad: 780},
	{words: []string{"cpu", "mem", "saturation", "util", "pool"}, unit: "percent", calm: 38, bad: 81, decimals: 1},
	{words: []string{"req", "rps", "qps", "traffic", "throughput"}, unit: "per_second", calm: 420, bad: 390},
	{words: []string{""}, unit: "count", calm: 20, bad: 24, decimals: 1},
}

func newSeries(seed int64, service, metric string) series {
	metric = strings.ToLower(metric)
	s := kindsOfSeries[slices.IndexFunc(kindsOfSeries, func(kind series) bool { return mentions(metric, kind.words) })]
	s.seed = xxhash.Sum64String(service+"\x00"+metric) ^ uint64(seed)
	return s
}

// mentions reports whether a text holds any of the words.
func mentions(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func (s series) appendValue(out []byte, at, now time.Time) []byte {
	level := s.calm
	if now.Sub(at) < incident {
		level = s.bad
	}
	noise := (s.seed ^ uint64(at.Unix())) * 0x9e3779b97f4a7c15
	noise = (noise ^ noise>>32) * 0x9e3779b97f4a7c15
	return strconv.AppendFloat(out, level*(0.85+0.3*float64(noise>>40)/(1<<24)), 'f', s.decimals, 64)
}
