package watch

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A rig is a watch on the fake clock, with an exporter.
type rig struct {
	testing.TB
	*watch
	setup  setup
	traces int
}

// A setup is what a watch is opened with.
type setup struct {
	Options
	bounds
	scenario string
}

func newRig(t testing.TB, change func(*setup)) *rig {
	r := &rig{TB: t, setup: setup{Options{Out: t.TempDir(), Stale: 5 * time.Minute},
		bounds{limits.OTLPBytes, limits.OpenTraces, limits.OpenBytes, limits.WatchTraces, limits.WatchBytes},
		"checks: {calls: {}, duplicates: {}, completion: {}}"}}
	if change != nil {
		change(&r.setup)
	}
	r.start()
	t.Cleanup(func() { require.NoError(t, r.close()) })
	return r
}

func onFakeClock(t *testing.T, change func(*setup), test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, change)) })
}

func (r *rig) start() {
	sc, err := scenarios.Parse("s.yaml", r.setup.scenario)
	require.NoError(r, err)
	r.watch, err = open(sc, r.setup.Options, r.setup.bounds)
	require.NoError(r, err)
}

func (r *rig) restart() {
	require.NoError(r, r.close())
	r.start()
}

func attributes(pairs ...string) (all []*commonpb.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, &commonpb.KeyValue{Key: pairs[i], Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: pairs[i+1]}}})
	}
	return all
}

// turn gives a new trace: its root, then the reads, then a write for each ticket.
// Its timestamps are decades from the watch's clock.
func (r *rig) turn(reads int, tickets ...string) []*tracepb.Span {
	r.traces++
	start := uint64(time.Date(2031, 1, 1, 0, r.traces, 0, 0, time.UTC).UnixNano())
	var spans []*tracepb.Span
	add := func(pairs ...string) {
		n := uint64(len(spans))
		s := &tracepb.Span{TraceId: fmt.Appendf(nil, "%016d", r.traces), SpanId: fmt.Appendf(nil, "%08d", n), ParentSpanId: []byte("00000000"),
			StartTimeUnixNano: start + n*1e9, EndTimeUnixNano: start + n*1e9 + 5e8, Attributes: attributes(pairs...)}
		if n == 0 {
			s.ParentSpanId, s.EndTimeUnixNano = nil, start+20e9
		}
		spans = append(spans, s)
	}
	call := func(tool, result string) {
		add("gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", tool, "gen_ai.tool.call.arguments", `{"service":"checkout"}`, "gen_ai.tool.call.result", result)
	}
	add("gen_ai.operation.name", "invoke_agent")
	for range reads {
		call("query_metrics", `{"points":[]}`)
	}
	for _, id := range tickets {
		call("create_ticket", fmt.Sprintf(`{"id":"%s-%d"}`, id, r.traces))
	}
	return spans
}

func (r *rig) encode(version string, spans ...*tracepb.Span) []byte {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: attributes("service.version", version)},
		ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans}}}}})
	require.NoError(r, err)
	return body
}

func (r *rig) request(method, url string, body []byte, header ...string) *httptest.ResponseRecorder {
	req, reply := httptest.NewRequest(method, url, bytes.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	r.handler().ServeHTTP(reply, req)
	return reply
}

func (r *rig) post(body []byte, header ...string) *httptest.ResponseRecorder {
	return r.request("POST", "/v1/traces", body, append([]string{"Content-Type", protobufType, "Authorization", "Bearer " + r.Token}, header...)...)
}

func (r *rig) send(version string, spans ...*tracepb.Span) {
	reply := r.post(r.encode(version, spans...))
	require.Equal(r, http.StatusOK, reply.Code, reply.Body)
	require.Empty(r, reply.Body.Bytes())
}

// traffic sends sound sessions, and waits until they count.
func (r *rig) traffic(version string, sessions, reads int) {
	var spans []*tracepb.Span
	for range sessions {
		spans = append(spans, r.turn(reads, "A")...)
	}
	r.send(version, spans...)
	r.wait(patience)
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	r.store.settle(time.Now())
}

func (r *rig) expect(verdict results.Verdict, reason string) (result compare.Result) {
	r.Helper()
	reply := r.request("GET", "/gate?baseline=v1&candidate=v2", nil, "Authorization", "Bearer "+r.Token)
	require.Equal(r, http.StatusOK, reply.Code)
	require.NoError(r, json.Unmarshal(reply.Body.Bytes(), &result))
	require.Equal(r, verdict, result.Verdict, result.Reason)
	require.Contains(r, result.Reason, reason)
	return result
}

func (r *rig) passing() {
	r.traffic("v1", 200, 3)
	r.traffic("v2", 200, 3)
	r.expect(results.Pass, "")
}

func TestAnUnevenSplit(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.expect(results.Inconclusive, `no session has ended with service.version "v2"`)
		r.traffic("v1", 1800, 3)
		r.traffic("v2", 10, 3)
		require.Positive(t, r.expect(results.Inconclusive, "10 sessions a side").MoreSessions)
		r.traffic("v2", 190, 3)
		result := r.expect(results.Pass, "")
		require.Equal(t, [2]int{1800, 200}, [2]int{result.Baseline.Sessions, result.Candidate.Sessions})
		require.Contains(t, r.request("GET", "/metrics", nil).Body.String(), `version="v2"`)

		r.wait(6 * time.Minute)
		r.expect(results.Inconclusive, "stale")
	})
}

func TestARegressionInsideTheBudgets(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.traffic("v1", 360, 3)
		r.traffic("v2", 40, 6)
		r.expect(results.Fail, "calls went from 4.00 to 7.00")
	})
}

func TestOneDuplicateFailsWithinTenSecondsOfItsRoot(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		go func() { _ = r.keep(r.Context()) }()
		r.send("v2", r.turn(1, "A", "B")...)
		time.Sleep(9 * time.Second)
		synctest.Wait()
		require.Len(t, r.versions(), 1, "it is counted with no gate asked")
		r.expect(results.Fail, "1 extra ticket")
	})
}

func TestSpansInAnyOrderAndTwice(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.traffic("v1", 1, 7)
		spans := r.turn(7, "A") // just inside the budget
		for range 2 {
			for _, i := range []int{3, 0, 8, 1, 2, 7, 4, 6, 5} {
				r.send("v2", spans[i], spans[i])
			}
			r.wait(10 * time.Second)
			result := r.expect(results.Inconclusive, "")
			require.Equal(t, 1, result.Candidate.Sessions)
			require.Equal(t, 8.0, result.Measures[1].Candidate)
		}
	})
}

func TestALateChildStillCounts(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		spans := r.turn(1, "A", "B")
		r.send("v2", spans[:3]...)
		r.wait(3 * time.Minute)
		r.expect(results.Pass, "")
		r.send("v2", spans[3])
		require.Equal(t, 201, r.expect(results.Fail, "1 extra ticket").Candidate.Sessions)
	})
}

func TestAConversationOverSeveralTracesIsOneSession(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.traffic("v1", 1, 3)
		for range 3 { // each turn is within its own budget, and files its own ticket
			spans := r.turn(5, "A")
			spans[0].Attributes = append(spans[0].Attributes, attributes("gen_ai.conversation.id", "c1")...)
			r.send("v2", spans...)
			r.wait(time.Minute)
		}
		require.Equal(t, 1, r.expect(results.Inconclusive, "").Candidate.Sessions)
	})
}

func TestARootWhoseParentIsTheCallers(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		spans := r.turn(1, "A")
		server := &tracepb.Span{TraceId: spans[0].TraceId, SpanId: []byte("serverid"), ParentSpanId: []byte("callerid"), Flags: 0x300,
			Kind: tracepb.Span_SPAN_KIND_SERVER, StartTimeUnixNano: spans[0].StartTimeUnixNano, EndTimeUnixNano: spans[0].EndTimeUnixNano}
		spans[0].ParentSpanId = server.SpanId
		r.send("v2", spans...)
		r.wait(30 * time.Second)
		require.Empty(t, r.versions())
		r.send("v2", server)
		r.wait(patience)
		require.Len(t, r.versions(), 1)
	})
}

func TestRootsThatNeverCome(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		for range 40 {
			r.send("v2", r.turn(2)[1:]...)
		}
		r.wait(patience)
		r.expect(results.Inconclusive, "completion")
		r.wait(2 * time.Minute)
		r.expect(results.Inconclusive, `40 of 240 traces of "v2" have no root span`)
		require.Empty(t, r.store.open)

		r.send("v2", r.turn(9)[1:]...) // still looping
		r.wait(patience)
		r.expect(results.Fail, "calls")
	})
}

func TestARestartKeepsWhatWasSeen(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		spans := r.turn(1, "A", "B")
		r.send("v2", spans[1:3]...)
		_, err := r.journal.file.WriteString(`{"at":"2000-`) // the crash tore a line
		require.NoError(t, err)
		for range 2 {
			r.restart()
			require.Equal(t, 200, r.expect(results.Pass, "").Candidate.Sessions)
		}
		r.send("v2", spans[0], spans[3])
		r.wait(patience)
		r.restart()
		r.expect(results.Fail, "1 extra ticket")
	})
}

func TestARestartDoesNotMakeOldTrafficFresh(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		r.wait(time.Hour)
		r.restart()
		r.expect(results.Inconclusive, "stale")
	})
}

func TestADamagedJournalCannotPass(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		_, err := r.journal.file.WriteString("\x00\x00\n")
		require.NoError(t, err)
		r.restart()
		r.expect(results.Inconclusive, "unreadable")
	})
}

func TestCredentialsStayOutOfTheJournal(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		spans := r.turn(1)
		spans[1].Attributes = attributes("gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "search", "gen_ai.tool.call.result", "refused sk-live-123456",
			"gen_ai.tool.call.arguments", `{"q":"checkout","headers":[{"Authorization":"Bearer sk-live-123456"}]}`)
		r.send("v2", spans...)
		journal, err := os.ReadFile(r.journal.path)
		require.NoError(t, err)
		require.Contains(t, string(journal), "checkout")
		require.NotContains(t, string(journal), "sk-live")
	})
}

func zipped(body []byte) []byte {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write(body)
	_ = z.Close()
	return out.Bytes()
}

func TestShedSpansKeepTheGateFromPassing(t *testing.T) {
	small := func(o *setup) { o.request, o.openTraces = 1<<20, 200 }
	for status, shed := range map[int]func(*rig) *httptest.ResponseRecorder{
		http.StatusRequestEntityTooLarge: func(r *rig) *httptest.ResponseRecorder {
			return r.post(zipped(make([]byte, 2<<20)), "Content-Encoding", "gzip")
		},
		http.StatusUnsupportedMediaType: func(r *rig) *httptest.ResponseRecorder {
			return r.post([]byte("a batch"), "Content-Encoding", "zstd")
		},
		http.StatusTooManyRequests: func(r *rig) *httptest.ResponseRecorder {
			for range 200 {
				r.send("v2", r.turn(3, "A")...)
			}
			reply := r.post(r.encode("v2", r.turn(3, "A")...))
			require.Equal(r, "5", reply.Header().Get("Retry-After"))
			return reply
		},
	} {
		onFakeClock(t, small, func(r *rig) {
			r.passing()
			reply := shed(r)
			require.Equal(t, status, reply.Code)
			require.Equal(t, protobufType, reply.Header().Get("Content-Type"))
			r.wait(patience)
			for range 3 {
				r.expect(results.Inconclusive, "spans were shed")
				r.restart()
			}

			r.wait(time.Hour) // the next release owes nothing to that loss
			r.traffic("v1", 1, 3)
			r.traffic("v3", 200, 3)
			require.Equal(t, results.Pass, r.gate("v1", "v3", func(*results.Session) {}).Verdict)
		})
	}
}

func TestABatchThatCouldNeverFitIsNotAskedForAgain(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		span := r.turn(0)[0]
		span.Attributes = nil
		batch := r.encode("v2", slices.Repeat([]*tracepb.Span{span}, 1000)...)
		reply := r.post(bytes.Repeat(batch, 400))
		require.Equal(t, http.StatusRequestEntityTooLarge, reply.Code, reply.Body)
		r.expect(results.Inconclusive, "spans were shed")
	})
}

func TestMemoryAndDiskAreBoundedButAViolationStays(t *testing.T) {
	onFakeClock(t, func(o *setup) { o.traces, o.bytes = 50, 200_000 }, func(r *rig) {
		r.send("v2", r.turn(1, "A", "B")...)
		for i := range 20 {
			r.traffic("v1", 40, 3)
			r.traffic("v2", 10, 3)
			r.traffic(fmt.Sprint("old", i), 1, 3)
		}
		held := 0
		for _, v := range r.versions() {
			held += v.bytes
		}
		require.LessOrEqual(t, held, 200_000)
		require.LessOrEqual(t, len(r.store.byID), 100+limits.WatchVersions)
		require.Len(t, r.versions(), limits.WatchVersions)
		r.restart()
		r.restart()
		r.expect(results.Fail, "1 extra ticket")
		journal, err := os.Stat(filepath.Join(r.Out, "watch.jsonl"))
		require.NoError(t, err)
		require.Less(t, journal.Size(), int64(200_000))
	})
}

func TestOTLPReplies(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		const export = `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.version","value":{"stringValue":"1.0+b7"}}]},"scopeSpans":[{"spans":[
			{"traceId":"5B8EFFF798038103D269B633813FC60C","spanId":"EEE19B7EC3C1B174","startTimeUnixNano":"1544712660000000000","endTimeUnixNano":"1544712661000000000",
			 "attributes":[{"key":"gen_ai.operation.name","value":{"stringValue":"invoke_agent"}}]}]}]}]}`
		for _, tc := range []struct {
			kind, encoding string
			body           []byte
			status         int
			reply          string
		}{
			{"application/json; charset=utf-8", "gzip", zipped([]byte(export)), 200, `^\{\}$`},
			{"application/json", "", []byte(`{}`), 200, `^\{\}$`},
			{protobufType, "", nil, 200, `^$`},
			{"application/json", "", []byte(`{"resourceSpans":`), 400, `^\{"message":"this is no OTLP`},
			{protobufType, "gzip", []byte("plain"), 400, "^\x12.this is no OTLP"},
			{"application/json", "br", nil, 415, "gzip"},
			{"text/plain", "", nil, 415, protobufType},
		} {
			reply := r.post(tc.body, "Content-Type", tc.kind, "Content-Encoding", tc.encoding)
			require.Equal(t, tc.status, reply.Code, tc.kind)
			require.Regexp(t, tc.reply, reply.Body.String())
		}
		r.wait(patience)
		require.Contains(t, r.request("GET", "/gate?baseline=v1&candidate=1.0+b7", nil).Body.String(), `"candidate":{"name":"1.0+b7","sessions":1}`)
		require.Equal(t, http.StatusBadRequest, r.request("GET", "/gate?baseline=v1&candidate=v1", nil).Code)
	})
}

func TestAllButHealthNeedsTheToken(t *testing.T) {
	onFakeClock(t, func(o *setup) { o.Token = "s3cret-token" }, func(r *rig) {
		r.passing()
		for _, route := range []string{"POST /v1/traces", "GET /gate?baseline=v1&candidate=v2", "GET /metrics", "GET /versions", "POST /flagger", "POST /flagger/rollback"} {
			method, url, _ := strings.Cut(route, " ")
			for _, credential := range []string{"", "Bearer ", "Bearer s3cret"} {
				reply := r.request(method, url, []byte("{}"), "Authorization", credential, "Content-Type", "application/json")
				require.Equal(t, http.StatusUnauthorized, reply.Code, route)
			}
		}
		require.Equal(t, http.StatusOK, r.request("GET", "/healthz", nil).Code)
		r.expect(results.Pass, "")
	})
}

func TestNoPassWhileADuplicateWaitsToBeCounted(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.traffic("v1", 400, 3)
		r.traffic("v2", 400, 3)
		r.send("v1", r.turn(3, "A", "B")...)
		r.send("v2", r.turn(3, "A")...)
		r.expect(results.Pass, "")
		r.send("v2", r.turn(3, "A", "B")...)
		r.expect(results.Inconclusive, "breaks duplicates so far")
		r.wait(patience)
		r.expect(results.Fail, "duplicates")
	})
}

// An exporter never sends a batch again after a 400.
func TestARefusedBatchKeepsTheGateFromPassing(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.traffic("v1", 400, 3)
		r.traffic("v2", 400, 3)
		r.post(nil, "Content-Type", "text/plain")
		r.expect(results.Pass, "")
		batch := r.encode("v2", r.turn(3, "A", "B")...)
		require.Equal(t, http.StatusBadRequest, r.post(batch[:len(batch)-1]).Code)
		r.expect(results.Inconclusive, "spans were shed")
	})
}

func TestNoPassWhileASessionThatBrokeARuleRunsOn(t *testing.T) {
	onFakeClock(t, func(o *setup) { o.scenario = "checks: {tools: {forbidden: [create_ticket]}}" }, func(r *rig) {
		for _, version := range slices.Repeat([]string{"v1", "v2"}, 400) {
			r.send(version, r.turn(3)...)
		}
		r.send("v2", r.turn(3)[1:]...)
		r.wait(time.Minute)
		r.expect(results.Pass, "")
		r.send("v2", r.turn(3, "A")[1:]...)
		r.wait(time.Minute)
		r.expect(results.Inconclusive, "breaks tools so far")
	})
}

func TestNoPassWhileADuplicateFollowsItsCallersTrace(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		spans := r.turn(1, "A", "B")
		gateway := &tracepb.Span{TraceId: spans[0].TraceId, SpanId: []byte("callerid"), StartTimeUnixNano: 1e18, EndTimeUnixNano: 1e18}
		spans[0].ParentSpanId, spans[0].Flags = gateway.SpanId, 0x300
		r.send("gateway", gateway)
		r.wait(patience)
		r.send("v2", spans...)
		r.expect(results.Inconclusive, "breaks duplicates so far")
		r.wait(patience)
		r.expect(results.Fail, "1 extra ticket")
	})
}

// Taken for sessions of their own, two such writes would be no duplicate.
func TestAWriteThatLostItsTraceIsUnattributed(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		write := r.turn(0, "A")[1]
		write.ParentSpanId = nil
		r.send("v2", write)
		r.wait(patience)
		require.Equal(t, 200, r.expect(results.Inconclusive, "duplicates: ").Candidate.Sessions)
	})
}

func TestASlowSessionIsKeptAsLongAsAQuickOne(t *testing.T) {
	onFakeClock(t, func(o *setup) { o.traces = 50 }, func(r *rig) {
		slow := r.turn(3, "A")
		r.send("v2", slow[1:]...)
		r.traffic("v2", 100, 3)
		r.send("v2", slow[0])
		r.wait(patience)
		require.Contains(t, r.store.byID, fmt.Sprintf("%x", slow[0].TraceId))
	})
}

func TestWithNoCandidateTheEndJudgesAllTraces(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		verdict := func() results.Verdict {
			time.Sleep(r.untilAllCount())
			return r.conclude().Summary.Verdict
		}
		require.Equal(t, results.Inconclusive, verdict(), "it saw nothing")
		r.send("v1", r.turn(3, "A")...)
		require.Equal(t, results.Pass, verdict())
		r.post([]byte("torn"))
		require.Equal(t, results.Inconclusive, verdict(), "it lost spans")
		r.send("", r.turn(3, "A", "B")...)
		require.Equal(t, results.Fail, verdict())
	})
}

func TestWithACandidateTheEndIsTheGatesVerdict(t *testing.T) {
	onFakeClock(t, func(o *setup) { o.Baseline, o.Candidate = "v1", "v2" }, func(r *rig) {
		r.traffic("v1", 200, 3)
		r.traffic("v2", 200, 6) // which no check minds
		require.Equal(t, results.Fail, r.conclude().Summary.Check("regression").Verdict)
	})
}

func TestAFailedWriteIsMendedAndKeepsTheGateFromPassing(t *testing.T) {
	onFakeClock(t, nil, func(r *rig) {
		r.passing()
		require.NoError(t, r.journal.file.Close())
		require.Equal(t, http.StatusServiceUnavailable, r.post(r.encode("v2", r.turn(3, "A", "B")...)).Code)
		require.NoError(t, r.journal.trim(r.store))
		r.traffic("v2", 1, 3)
		r.restart()
		r.wait(patience)
		require.Equal(t, 201, r.expect(results.Inconclusive, "cannot keep the spans").Candidate.Sessions)
	})
}

// Whatever a request or a line of the journal holds, the watch goes on and answers.
func FuzzRequestsAndJournal(f *testing.F) {
	r := newRig(f, nil)
	batch := r.encode("v2", r.turn(1, "A", "B")...)
	r.post(batch)
	line, err := os.ReadFile(r.journal.path)
	require.NoError(f, err)
	for _, body := range [][]byte{batch, zipped(batch), line, []byte(`{"metadata":{"baseline":"v1","candidate":"v2"}}`)} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		r.store = &store{bounds: r.store.bounds, scenario: r.store.scenario, logs: r.store.logs, timeout: r.store.timeout, meter: r.store.meter, byID: map[string]*trace{}}
		require.NoError(t, os.WriteFile(r.journal.path, body, 0o600))
		require.NoError(t, r.journal.replay(r.store))
		for _, encoding := range []string{"", "gzip"} {
			require.Contains(t, []int{200, 400}, r.post(body, "Content-Encoding", encoding).Code)
		}
		r.store.settle(time.Now().Add(time.Hour))
		require.Contains(t, []int{400, 412}, r.request("POST", "/flagger", body).Code)
		require.NoError(t, r.conclude().JSON(io.Discard))
	})
}
