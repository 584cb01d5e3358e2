package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/badday/badday/results"
)

// A step is a span before any format or convention.
type step struct {
	trace, id, parent   string // hex
	start, end          time.Time
	tool, session       string
	input, output, fail string
}

func steps(day []*results.Session) (all []step) {
	for _, s := range day {
		t := s.Turns[0]
		root := step{trace: fmt.Sprintf("f%031x", s.N), id: fmt.Sprintf("%016x", 1000), start: t.Start, end: t.End(), session: s.ID, input: t.Prompt, output: t.Answer}
		for _, c := range s.Calls {
			call := step{root.trace, fmt.Sprintf("a%015x", c.ID), root.id, c.Start, c.End(), c.Tool, "", string(c.Args), string(c.Result), ""}
			if c.Fate == results.Left {
				call.fail = "ReadTimeout"
			}
			all = append(all, call)
		}
		all = append(all, root, all[len(all)-1]) // exporters send some spans twice
	}
	return shuffled(all)
}

func shuffled[T any](items []T) []T {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (s step) pick(tool, root any) any {
	if s.tool != "" {
		return tool
	}
	return root
}

func genAI(s step) obj {
	message := func(role, text string) string {
		return jsonOf([]obj{{"role": role, "parts": []obj{{"type": "text", "content": text}}}})
	}
	return s.pick(
		obj{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": s.tool, "gen_ai.tool.call.arguments": s.input, "gen_ai.tool.call.result": s.output},
		obj{"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": s.session,
			"gen_ai.input.messages": message("user", s.input), "gen_ai.output.messages": message("assistant", s.output)}).(obj)
}

func openInference(s step) obj {
	return obj{"openinference.span.kind": s.pick("TOOL", "AGENT"), "tool.name": s.tool, "session.id": s.session, "input.value": s.input, "output.value": s.output}
}

func openLLMetry(s step) obj {
	return obj{"traceloop.span.kind": s.pick("tool", "workflow"), "traceloop.entity.name": s.tool, "traceloop.association.properties.session_id": s.session,
		"traceloop.entity.input":  s.pick(`{"args":[],"kwargs":`+s.input+"}", jsonOf(obj{"args": []string{s.input}, "kwargs": obj{}})),
		"traceloop.entity.output": s.pick(s.output, jsonOf(s.output))}
}

func asHex(id string) any { return id }
func asBase64(id string) any {
	raw, _ := hex.DecodeString(id)
	return base64.StdEncoding.EncodeToString(raw)
}
func asInteger(id string) any { number, _ := new(big.Int).SetString("0"+id, 16); return number }

func otlp(all []step, convention func(step) obj, id func(string) any) obj {
	return obj{"resourceSpans": []obj{{"scopeSpans": []obj{{"spans": each(all, func(s step) obj {
		var attributes []obj
		for key, value := range convention(s) {
			attributes = append(attributes, obj{"key": key, "value": obj{"stringValue": value}})
		}
		return obj{"traceId": id(s.trace), "spanId": id(s.id), "parentSpanId": id(s.parent), "name": "span", "attributes": attributes,
			"startTimeUnixNano": fmt.Sprint(s.start.UnixNano()), "endTimeUnixNano": s.end.UnixNano(), "status": obj{"code": 2 * min(len(s.fail), 1), "message": s.fail}}
	})}}}}}
}

func protobuf(t testing.TB, all []step) string {
	var request tracepb.TracesData
	require.NoError(t, protojson.Unmarshal([]byte(jsonOf(otlp(all, genAI, asBase64))), &request))
	data, err := proto.Marshal(&request)
	require.NoError(t, err)
	return string(data)
}

func flat(id func(string) any) func(step) obj {
	return func(s step) obj {
		return obj{"trace_id": id(s.trace), "span_id": id(s.id), "parent_span_id": id(s.parent), "name": "span", "attributes": openInference(s),
			"start_time": s.start.UnixNano(), "end_time": s.end.UnixNano(), "status": obj{"code": []string{"OK", "ERROR"}[min(len(s.fail), 1)], "description": s.fail}}
	}
}

func pythonSDK(s step) obj {
	return obj{"name": "span", "context": obj{"trace_id": "0x" + s.trace, "span_id": "0x" + s.id}, "parent_id": s.pick("0x"+s.parent, nil),
		"start_time": s.start, "end_time": s.end, "attributes": genAI(s),
		"status": obj{"status_code": []string{"UNSET", "ERROR"}[min(len(s.fail), 1)], "description": s.fail}}
}

func jaeger(s step) obj {
	tags := []obj{{"key": "error", "value": s.fail != ""}, {"key": "otel.status_description", "value": s.fail}}
	for key, value := range genAI(s) {
		tags = append(tags, obj{"key": key, "type": "string", "value": value})
	}
	return obj{"traceID": s.trace, "spans": []obj{{"traceID": s.trace, "spanID": s.id, "tags": tags, "startTime": s.start.UnixMicro(),
		"duration": s.end.Sub(s.start).Microseconds(), "references": s.pick([]obj{{"refType": "CHILD_OF", "spanID": s.parent}}, nil)}}}
}

func langfuse(s step) obj {
	return obj{"id": s.id, "traceId": s.trace, "parentObservationId": s.parent, "type": s.pick("TOOL", "SPAN"), "name": s.tool, "sessionId": s.session,
		"startTime": s.start.Format(time.RFC3339Nano), "endTime": s.end.Format(time.RFC3339Nano), "input": s.input, "output": s.output,
		"level": []string{"DEFAULT", "ERROR"}[min(len(s.fail), 1)], "statusMessage": s.fail}
}

func langSmith(s step) obj {
	const noZone = "2006-01-02T15:04:05.999999"
	return obj{"id": s.id, "trace_id": s.trace, "parent_run_id": s.parent, "run_type": s.pick("tool", "chain"), "name": s.tool, "session_id": "the project",
		"start_time": s.start.Format(noZone), "end_time": s.end.Format(noZone), "error": s.fail, "extra": obj{"metadata": obj{"thread_id": s.session}},
		"inputs":  s.pick(obj{"input": strings.ReplaceAll(s.input, `"`, "'")}, obj{"messages": []obj{{"type": "human", "content": s.input}}}),
		"outputs": s.pick(obj{"output": obj{"type": "tool", "content": s.output}}, obj{"messages": []obj{{"type": "ai", "content": s.output}}})}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

func framed(record string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(record)))) + record
}

func separated(records [][]string, comma rune) string {
	var out strings.Builder
	w := csv.NewWriter(&out)
	w.Comma = comma
	_ = w.WriteAll(records)
	return out.String()
}

func TestOneDayInEverySpelling(t *testing.T) {
	day := Synthetic(50, 1)
	all, table := steps(day), write(t, CSVWriter, day)
	records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	require.NoError(t, err)
	// A team's own log does not state what the exporter knows.
	lines := regexp.MustCompile(`,"(effect|result_id|write_identity)":"[^"]*"`).ReplaceAllString(write(t, LinesWriter, day), "")
	rows := strings.Split(strings.TrimSpace(lines), "\n")
	times := func(text string, spell func(time.Time) string) string {
		return regexp.MustCompile(`2026-[^Z]*Z`).ReplaceAllStringFunc(text, func(old string) string {
			at, _ := time.Parse(time.RFC3339, old)
			return spell(at)
		})
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(separated(records, '\t'))
	header, body, _ := strings.Cut(table, "\n")
	batches := slices.Collect(slices.Chunk(all, 100))
	observations := [][]string{{"id", "traceId", "parentObservationId", "type", "name", "sessionId", "startTime", "endTime", "input", "output", "level", "statusMessage"}}
	for _, o := range each(all, langfuse) {
		observations = append(observations, each(observations[0], func(name string) string { return o[name].(string) }))
	}
	nested := langSmith(all[0])
	nested["child_runs"] = each(all[1:], langSmith)
	for name, text := range map[string]string{
		"lines":              lines,
		"lines in any order": strings.Join(shuffled(slices.Clone(rows)), "\n"),
		"lines from Windows": "\ufeff\r\n" + strings.ReplaceAll(lines, "\n", "\r\n\r\n"),
		"array":              "[\n" + strings.Join(rows, ",\n") + "\n]",
		"list under a key":   gjson.Get(`{"count":1,"rows":[`+strings.Join(rows, ",")+"]}", "@pretty").Raw,
		"gzip":               gzipped(lines),
		"zstd":               zstded(lines),
		"time with a space":  times(lines, func(t time.Time) string { return t.Format("2006-01-02 15:04:05.000") }),
		"time with a zone": times(lines, func(t time.Time) string {
			return t.In(time.FixedZone("", -5*3600)).Format("2006-01-02 15:04:05,000 -0700")
		}),
		"Unix seconds":          times(table, func(t time.Time) string { return fmt.Sprintf("%d.%03d", t.Unix(), t.Nanosecond()/1e6) }),
		"Unix milliseconds":     times(table, func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) }),
		"Unix microseconds":     times(table, func(t time.Time) string { return fmt.Sprint(t.UnixMicro()) }),
		"Unix nanoseconds":      times(table, func(t time.Time) string { return fmt.Sprint(t.UnixNano()) }),
		"US dates":              times(table, func(t time.Time) string { return t.Format("1/2/2006 3:04:05.000 PM") }),
		"CSV":                   table,
		"CSV with semicolons":   "sep=;\n" + separated(records, ';'),
		"CSV from a Mac":        strings.ReplaceAll(table, "\n", "\r"),
		"CSV in UTF-16":         utf16,
		"CSV with a title":      "Agent log, 14 March\n\n" + strings.ToUpper(header) + "\r\n,,,\n\n" + body,
		"CSV files joined":      table + header + "\n",
		"OTLP, GenAI":           pretty(otlp(all, genAI, asHex)),
		"OTLP, OpenInference":   jsonOf(otlp(all, openInference, asHex)),
		"OTLP, OpenLLMetry":     jsonOf(otlp(all, openLLMetry, asHex)),
		"OTLP in protobuf":      protobuf(t, all[:9]) + protobuf(t, all[9:]),
		"Collector, JSON":       jsonLines(each(batches, func(b []step) obj { return otlp(b, genAI, asHex) })),
		"Collector, protobuf":   strings.Join(each(batches, func(b []step) string { return framed(protobuf(t, b)) }), ""),
		"Collector, zstd":       strings.Join(each(batches, func(b []step) string { return framed(zstded(jsonOf(otlp(b, genAI, asHex)))) }), ""),
		"Tempo":                 strings.NewReplacer("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans").Replace(jsonOf(otlp(all, genAI, asBase64))),
		"Jaeger":                pretty(obj{"data": each(all, jaeger), "errors": nil}),
		"Jaeger through floats": regexp.MustCompile(`"(startTime|duration)":\d+`).ReplaceAllString(jsonOf(obj{"data": each(all, jaeger)}), "$0.0"),
		"flat, hex":             pretty(each(all, flat(asHex))),
		"flat, base64":          jsonLines(each(all, flat(asBase64))),
		"flat, integers":        jsonOf(obj{"spans": each(all, flat(asInteger))}),
		"Python's console":      strings.Join(each(all, func(s step) string { return pretty(pythonSDK(s)) }), "\n"),
		"Langfuse":              jsonOf(obj{"data": each(all, langfuse), "meta": obj{}}),
		"Langfuse as CSV":       separated(observations, ','),
		"LangSmith, patch first": jsonLines(each(all, func(s step) obj {
			run := langSmith(s)
			return obj{"id": s.id, "trace_id": s.trace, "dotted_order": "", "end_time": run["end_time"], "outputs": run["outputs"], "error": s.fail}
		})) + jsonLines(each(all, func(s step) obj {
			run := langSmith(s)
			run["end_time"], run["outputs"], run["error"] = nil, nil, nil
			return run
		})),
		"LangSmith, nested": jsonOf(nested),
		"LangSmith":         jsonLines(each(all, langSmith)),
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, gist(day), gist(read(t, text))) })
	}
	for body, isProtobuf := range map[string]bool{protobuf(t, all): true, jsonOf(otlp(all, genAI, asHex)): false} {
		spans, err := DecodeOTLP([]byte(body), isProtobuf)
		require.NoError(t, err)
		sessions := Sessions(spans, options(t))
		for i, s := range sessions {
			s.N = i + 1
		}
		require.Equal(t, gist(day), gist(sessions))
	}
}
