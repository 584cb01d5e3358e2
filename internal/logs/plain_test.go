package logs

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// rows makes a session's log from the fields of each row, a second apart.
func rows(fields ...string) (text string) {
	for i, row := range fields {
		text += fmt.Sprintf(`{"time":%d,"session":"a",%s}`+"\n", 1773478800+i, row)
	}
	return text
}

func TestEffectsOfWrites(t *testing.T) {
	const one, two, key = `"result":{"id":"T-1"}`, `"result":{"id":"T-2"}`, `"idempotency_key":"k",`
	for want, calls := range map[string][]string{
		"created created":          {one, two},
		"created replayed":         {one, one},
		"created created ":         {`"status":"ok"`, `"status":"partial"`},
		"created created  ":        {`"status":"timeout",` + one, two},
		"created created   ":       {key + one, key + two},
		"created replayed ":        {key + `"status":"partial"`, key + one},
		"created replayed  ":       {key + `"status":201`, key + `"status":200`},
		"unknown unknown unknown":  {`"status":"timeout"`, `"status":502`, `"args":{}`},
		"unknown unknown":          {`"error":"connection reset"`, `"result":{"error":"try later"}`},
		"unknown unknown created":  {`"status":503`, `"error":"HTTP 499"`, `"status":502,"result_id":"T-1"`},
		"unknown created":          {`"status":200,"result":{"success":false}`, `"status":200,"result":{"success":true}`},
		"none none none":           {`"status":429`, `"status":503,"effect":"none"`, `"status":500,"effect":"none"`},
		"created created replayed": {one, two, one},
		"created created    ":      {`"status":"ok","result_id":"None","idempotency_key":"None"`, `"status":"ok","result_id":"None","idempotency_key":"None"`},
		"created created     ":     {`"status":200,"idempotency_key":"-"`, `"idempotency_key":"-","error":"-","result":{}`},
		"created unknown ":         {`"result":{"id":"N/A"}`, `"result":{"id":"N/A"}`},
		"created unknown created":  {`"result":{"ref":"A"}`, `"result":{"ref":"A"}`, `"result":{"ref":"B"}`},
		"created created created":  {`"result":{"ok":true}`, `"result":{"ok":true}`, `"result":{"error":0},"error":"FALSE"`},
		"unknown unknown unknown ": {`"result":{"success":false}`, `"result":{"status":"error"}`, `"error":"TimeoutError: 400 ms"`},
	} {
		log := rows(each(calls, func(c string) string { return `"tool":"create_ticket",` + c })...)
		got := each(read(t, log)[0].Calls, func(c results.Call) string {
			if c.Effect == results.NoEffect {
				return "none"
			}
			return string(c.Effect)
		})
		require.Equal(t, strings.Fields(want), got, log)
	}
}

func TestTurns(t *testing.T) {
	const ask, call, answer = `"prompt":"p"`, `"tool":"x"`, `"answer":"a"`
	for name, c := range map[string]struct {
		log     string
		turnOf  []int
		endings []results.Ending
	}{
		"a conversation":           {rows(ask, call, answer, ask, call, `"status":"timeout"`), []int{0, 1}, []results.Ending{results.Answered, results.TimedOut}},
		"a message sent again":     {rows(ask, call, ask, call, answer), []int{0, 0}, []results.Ending{results.Answered}},
		"a write after the answer": {rows(ask, answer, call), []int{0}, []results.Ending{results.Answered}},
		"no answer":                {rows(call, ask, call), []int{0, 0}, []results.Ending{results.Unseen}},
		"no prompts":               {rows(call, answer, call, call, answer), []int{0, 1, 1}, []results.Ending{results.Answered, results.Answered}},
		"calls alone":              {rows(call, call), []int{0, 0}, nil},
		"all on every row":         {rows(ask+","+call+","+answer, ask+","+call+","+answer), []int{0, 0}, []results.Ending{results.Answered}},
		"steps that are called turns": {rows(ask+`,"turn":1`, call+`,"turn":1`, call+`,"turn":2`, answer+`,"turn":3`, `"prompt":"q","turn":1`, call+`,"turn":1`, call+`,"turn":2`),
			[]int{0, 0, 1, 1}, []results.Ending{results.Answered, results.Unseen}},
		"steps and no prompts":     {rows(call+`,"turn":1`, call+`,"turn":2`), []int{0, 0}, nil},
		"turns that overlap":       {rows(ask+`,"turn":1`, ask+`,"turn":2`, call+`,"turn":1`, call+`,"turn":2`), []int{0, 1}, []results.Ending{results.Unseen, results.Unseen}},
		"the model's prompts":      {rows(ask, `"tool":"llm","prompt":"m","answer":"n"`, call, `"prompt":"o","input_tokens":9`, call, answer), []int{0, 0, 0, 0}, []results.Ending{results.Answered}},
		"a row for each turn":      {rows(ask+","+answer+`,"input_tokens":9`, `"prompt":"q","answer":"b","input_tokens":9`), []int{0, 1}, []results.Ending{results.Answered, results.Answered}},
		"a late write, no prompts": {rows(call, answer, call), []int{0, 0}, []results.Ending{results.Answered}},
	} {
		s := read(t, c.log)[0]
		require.Equal(t, c.turnOf, each(s.Calls, func(c results.Call) int { return c.Turn }), name)
		require.Equal(t, c.endings, each(s.Turns, func(t results.Turn) results.Ending { return t.Ending }), name)
	}
}

func TestAMappedColumnAlwaysNamesTurns(t *testing.T) {
	sessions, _, err := try(t, rows(`"tool":"x","turn":1`, `"tool":"x","turn":2`), Mapping{Columns: map[string]string{"turn": "turn"}})
	require.NoError(t, err)
	require.Equal(t, 1, sessions[0].Calls[1].Turn)
}

func TestOwnColumns(t *testing.T) {
	m := Mapping{Columns: map[string]string{"time": "When", "session": "ctx.chat", "tool": "Action", "duration_s": "Took"},
		Statuses: map[string]string{"slow": "timeout"}, DateOrder: "dmy", Decimal: "comma"}
	require.NoError(t, m.Validate())
	for _, log := range []string{
		`{"when":"03/04/2026 09:00:00","ctx":{"chat":"a"},"session":"no","action":"create_ticket","took":"4,2 s","status":"slow","args":{"service":"X"}}`,
		"When;ctx.chat;Action;Took;Status;args.service\n03/04/2026 09:00:00;a;create_ticket;4,200;slow;X\n",
	} {
		sessions, facts, err := try(t, log, m)
		require.NoError(t, err)
		require.Empty(t, facts.Doubts)
		require.Equal(t, "a", sessions[0].ID)
		require.Equal(t, []results.Call{{ID: 1, Tool: "create_ticket", Start: time.Date(2026, 4, 3, 9, 0, 0, 0, time.UTC), Took: 4200 * time.Millisecond,
			Args: []byte(`{"service":"X"}`), Role: results.Write, Identity: "x", Effect: results.Unknown, Fate: results.Left}}, sessions[0].Calls)
	}
	require.ErrorContains(t, Mapping{Columns: map[string]string{"sesion": "x"}}.Validate(), `did you mean "session"`)
}

func TestAnUnreadableRowIsNamedAndTheRestJudged(t *testing.T) {
	const header, good = "time,session,tool,duration_ms\n", "1773478800,a,x,1\n"
	first := rows(`"tool":"x"`)
	cut := gzipped(strings.Repeat(first, 20000))
	for log, want := range map[string]string{
		first + "\n{\"time\":1773\n" + first:                     "input:3 cannot be read: it is not JSON",
		first + rows(`"tool":"x","result_id":"1.23457E+17"`):     "input:2 cannot be read: a spreadsheet has rounded the id",
		"garbage\n" + first:                                      "input:1 cannot be read: it is not JSON",
		strings.Repeat(first, 20000) + "]":                       "input:20001 cannot be read",
		first + `{"session":"a","tool":"x","tags":[]}`:           "input:2 cannot be read: it has no time",
		rows(`"tool":"x"`, `"tool":"x","status":"odd"`):          `input:2 cannot be read: "odd" is no status`,
		rows(`"tool":"x"`, `"name":"x","status":200,"args":{}`):  "input:2 cannot be read: it has arguments or a result but no tool",
		rows(`"tool":"x"`, `"level":"info"`):                     "input:2 cannot be read: it has no tool, prompt or answer",
		"[\n" + first + ",\n\n" + `{"tool":"x"}]`:                "input:5 cannot be read: it has no time",
		"[\n" + first + `,{"time":`:                              "input:3 cannot be read: the JSON is cut short",
		"[\n" + first:                                            "input:3 cannot be read: the JSON is cut short",
		"Title\n" + header + good + "1773478800,a,x,1,2\n":       "input:4 cannot be read: it has 5 cells",
		header + good + "1773478800,a,x,-1\n":                    "input:3 cannot be read: duration_ms",
		header + good + "1.77348E+09,a,x,1\n":                    `input:3 cannot be read: "1.77348E+09" is not a time`,
		header + good + "3/14/2026 9:00,a,x,1\n":                 "has no seconds",
		header + good + "1773478800,a,\"x,1\n" + good + good:     "input:3 cannot be read: extraneous or missing \" in quoted-field, up to line 5",
		header + good + "1773478800,a,create_tic":                "input:3 cannot be read: the file ends after 3 of its 4 cells",
		cut[:len(cut)-20]:                                        "damaged or cut short",
		first + strings.Repeat("[", 1<<20):                       "input:2 cannot be read: it is not JSON",
		protobuf(t, steps(Synthetic(1, 1))) + "\n\x09\x12\x01":   "the OTLP is damaged or cut short",
		framed(protobuf(t, steps(Synthetic(1, 1)))) + "\x00\x00": "input:2 cannot be read: the OTLP is damaged",
	} {
		sessions, facts, err := try(t, log, Mapping{})
		require.NoError(t, err, want)
		require.Len(t, sessions, 1, want)
		require.Len(t, facts.Doubts, 1, want)
		require.Contains(t, facts.Doubts[0], want)
	}
	_, facts, err := try(t, first+strings.Repeat("x\n", 12), Mapping{})
	require.NoError(t, err)
	require.Contains(t, facts.Doubts[5], "7 more rows")
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	w, _ := zstd.NewWriter(&bomb, zstd.WithEncoderLevel(zstd.SpeedFastest))
	_, _ = io.Copy(w, io.MultiReader(strings.NewReader(rows(`"tool":"x"`)), io.LimitReader(endless(' '), 70<<20)))
	require.NoError(t, w.Close())
	for log, want := range map[string]string{
		"time,session,tool\n03/04/2026 09:00:00,a,x\n":          "input:2: the date 03/04/2026 is ambiguous; set log.date_order",
		"time;session;tool;duration_ms\n1773478800;a;x;4.200\n": "input:2: duration_ms: the number 4.200 is ambiguous; set log.decimal",
		rows(`"tool":"x","duration":4`):                         "4 has no unit",
		"when,session,tool\n1773478800,a,x\n":                   `no column is the time among "when, session, tool"`,
		"time,session,tool,Tool\n1773478800,a,x,y\n":            "columns 3 and 4 are both named",
		"Dear team,\nall is well.\n":                            "it is not JSON, OTLP or CSV",
		"PK\x03\x04":                                            "save the sheet as CSV",
		"":                                                      "holds no prompt, tool call or answer",
		bomb.String():                                           "expands more than 1000 times",
		"\x00\x00\x00\x01\n" + "\x7f\xff\xff\xff":               "over 64 MiB",
	} {
		_, _, err := try(t, log, Mapping{})
		require.ErrorContains(t, err, want)
	}
}

func TestAnEndlessRecordIsRefusedAtItsLimit(t *testing.T) {
	for start, fill := range map[string]endless{rows(`"tool":"x"`): 'x', `[{"a":"`: 'x', "time,tool\n": ',', "time,tool\n\"": 'x'} {
		in := &io.LimitedReader{R: io.MultiReader(strings.NewReader(start), fill), N: limits.RecordBytes + 1<<20}
		_, _, err := collect(Open([]string{"-"}, Options{Stdin: in}))
		require.Regexp(t, `^standard input:\d: one line or record is over 64 MiB`, err, start)
		require.Positive(t, in.N)
	}
}

func TestRowsOfOneMomentKeepTheirOrderAcrossBatches(t *testing.T) {
	var all, want []string
	for i := range 20000 {
		want = append(want, fmt.Sprint("t", i))
		all = append(all, fmt.Sprintf(`{"time":1773478800,"session":"a","tool":"t%d"}`, i))
	}
	for _, log := range []string{strings.Join(all, "\n"), `{"count":1,"rows":[` + strings.Join(all[:19999], ",") + "],\"next\":{}}\n" + all[19999]} {
		require.Equal(t, want, tools(read(t, log)[0]))
	}
}

func TestAnEndlessSessionIsRefusedBeforeItIsHeld(t *testing.T) {
	var s shelf
	defer s.close()
	record, puts := make([]byte, 1<<20), 0
	for ; puts < 200 && s.put("a", 0, record) == nil; puts++ {
	}
	require.Equal(t, 128, puts)
}

func TestACallWithNoSessionIsUnattributed(t *testing.T) {
	_, facts, err := try(t, `{"time":1773478800,"tool":"create_ticket","status":"ok"}`, Mapping{})
	require.NoError(t, err)
	require.Equal(t, []int{1, 1}, []int{facts.Strays.Calls, facts.Strays.Writes})
}

func TestUnattributedCallsOutliveTheirBuffer(t *testing.T) {
	var log strings.Builder
	for i := range 40000 {
		fmt.Fprintf(&log, `{"time":1773478800,"prompt":"%s","tool":"x","args":{"a":1}}`+"\n", strings.Repeat(".", i%97))
	}
	_, facts, err := try(t, log.String(), Mapping{})
	require.NoError(t, err)
	require.Equal(t, map[string]int{"x": 40000}, facts.Strays.ByTool)
	for _, c := range facts.Strays.Examples {
		require.Equal(t, `x{"a":1}`, c.Tool+string(c.Args))
	}
}

func TestExportsThatOverlap(t *testing.T) {
	timed, coarse := rows(`"tool":"create_ticket","status":"ok","duration_ms":7`), rows(`"tool":"create_ticket","status":"ok"`)
	for want, files := range map[string][]string{
		"created":         {timed, timed},
		"created created": {timed + timed, timed},
		"created unknown": {coarse, coarse},
	} {
		dir := t.TempDir()
		for i, text := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(text), 0o600))
		}
		sessions, _, err := collect(Open([]string{dir}, options(t)))
		require.NoError(t, err)
		require.Equal(t, strings.Fields(want), each(sessions[0].Calls, func(c results.Call) string { return string(c.Effect) }))
	}
}

func TestColumnsOfArgumentsAndResults(t *testing.T) {
	m := Mapping{Columns: map[string]string{"args.service": "Team", "result.ref": "out.ref", "idempotency_key": "Key"}}
	require.NoError(t, m.Validate())
	for log, notes := range map[string]int{rows(`"tool":"create_ticket","Team":"X","out":{"ref":"R"}`): 1, "time,session,tool,team,out.ref\n1773478800,a,create_ticket,X,R\n": 2} {
		sessions, facts, err := try(t, log, m)
		require.NoError(t, err)
		require.Equal(t, `{"service":"X"}{"ref":"R"}`, string(sessions[0].Calls[0].Args)+string(sessions[0].Calls[0].Result))
		require.Len(t, facts.Notes, notes, "a table lacks the key's column")
		require.Contains(t, facts.Notes[notes-1], "add id: ref to that tool")
	}
	require.ErrorContains(t, Mapping{Columns: map[string]string{"prompt": "Text", "answer": "text"}}.Validate(), "column of answer too")
}

func TestNoCredentialIsQuoted(t *testing.T) {
	const failure = `"HTTPError: 502 for url: 'https://me:hunter2hunter2@desk/new?api_key=swordfish9999&page=2'"`
	plain := read(t, rows(`"tool":"x","status":502,"error":`+failure))
	traced := read(t, `{"id":"a","trace_id":"t","run_type":"chain","start_time":1773478800,"end_time":1773478801,"inputs":{"input":"p"},"error":`+failure+"}")
	_, _, err := try(t, "API_KEY=swordfish9999\n", Mapping{})
	for _, text := range []string{plain[0].Calls[0].Error, traced[0].Turns[0].Error, err.Error()} {
		require.Regexp(t, "(?i)api_key", text)
		require.NotRegexp(t, "hunter2|swordfish", text)
	}
}

func TestSessionsComeInOneOrderWhateverTheRows(t *testing.T) {
	ids := func(lines []string) (all []string) {
		_, err := Open([]string{"-"}, Options{Stdin: strings.NewReader(strings.Join(lines, ""))})(func(s *results.Session) { all = append(all, s.ID) })
		require.NoError(t, err)
		return all
	}
	lines := strings.SplitAfter(write(t, LinesWriter, Synthetic(300, 1)), "\n")
	require.Equal(t, ids(lines), ids(shuffled(lines)))
}

func TestATableSaysTrueAndFalse(t *testing.T) {
	calls := read(t, "time,session,tool,RESULT.SUCCESS,result.partial \n1773478800,a,create_ticket,FALSE,\n1773478801,a,x,,true\n")[0].Calls
	require.Equal(t, []any{results.Unknown, true}, []any{calls[0].Effect, calls[1].Partial})
}

func TestAWriteWithoutItsIdentityHasNoArguments(t *testing.T) {
	require.Nil(t, read(t, rows(`"tool":"create_ticket","args":{"team":"x"}`))[0].Calls[0].Args)
}

func TestAMessageSentAgainSurvivesAnExport(t *testing.T) {
	day := read(t, rows(`"prompt":"p"`, `"tool":"x"`, `"prompt":"p"`, `"answer":"a"`, `"status":"timeout"`))
	for _, sessions := range [][]*results.Session{day, read(t, write(t, CSVWriter, day))} {
		require.Equal(t, []results.Turn{{Start: instant(1773478800e9), Took: 3 * time.Second, Prompt: "p", Answer: "a", Ending: results.Answered,
			Faults: []results.Fault{{Kind: Resend, For: 2 * time.Second}}}}, sessions[0].Turns)
	}
}

func TestASessionStaysWholeAcrossFilesAndOnDisk(t *testing.T) {
	day, dir := Synthetic(300, 1), t.TempDir()
	for _, s := range day {
		s.Turns[0].Prompt += strings.Repeat(".", binBytes*(s.N%2))
	}
	var halves [2]string
	for i, line := range shuffled(strings.SplitAfter(write(t, LinesWriter, day), "\n")) {
		halves[i%2] += line
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "old"), 0o700))
	for name, text := range map[string]string{"a.jsonl": halves[0], "old/b.gz": gzipped(halves[1]), ".DS_Store": "\x00"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	sessions, facts, err := collect(Open([]string{dir, filepath.Join(dir, "a.jsonl")}, options(t)))
	require.NoError(t, err)
	require.Empty(t, facts.Doubts)
	require.Equal(t, gist(day), gist(sessions))
	require.Equal(t, day[0].Turns[0].Start, facts.Start)
}

func TestExportedTextStaysTextAndReadsBackExactly(t *testing.T) {
	o := options(t)
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, -1, -1), rapid.StringOfN(rapid.SampledFrom([]rune("=+-@'\"\t\r\n 1e,;NA")), 1, 4, -1),
			rapid.SampledFrom([]string{"NULL", "None", "n/a", "false", `\N`, "-", "007", "time"})).Draw(r, "text")
		day := Synthetic(1, 1)
		day[0].Turns[0].Prompt, day[0].Turns[0].Answer = text, text
		table := write(t, CSVWriter, day)
		records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
		require.NoError(r, err)
		require.NotContains(r, "=+-@\t\r", records[1][fPrompt][:1])
		for _, log := range []string{table, write(t, LinesWriter, day)} {
			o.Stdin = strings.NewReader(log)
			sessions, _, err := collect(Open([]string{"-"}, o))
			require.NoError(r, err)
			require.Equal(r, gist(day), gist(sessions))
		}
	})
}

func FuzzOpen(f *testing.F) {
	day := Synthetic(1, 1)
	all := steps(day)[:2]
	for _, seed := range []string{write(f, LinesWriter, day), write(f, CSVWriter, day), protobuf(f, all), framed(protobuf(f, all)), pretty(otlp(all, genAI, asHex)),
		jsonLines(each(all, langSmith)), jsonOf(each(all, langfuse)), jsonLines(each(all, jaeger)), jsonLines(each(all, flat(asInteger))),
		"time;session;tool;duration\n14.03.2026 9:00:00 PM +01;a;x;1,5 s\n"} {
		f.Add(seed)
	}
	o := options(f)
	f.Fuzz(func(t *testing.T, log string) {
		o.Stdin = strings.NewReader(log)
		sessions, _, _ := collect(Open([]string{"-"}, o))
		for _, s := range sessions {
			require.NotEmpty(t, jsonOf(s))
			for _, c := range s.Calls {
				require.Less(t, c.Turn, max(len(s.Turns), 1))
			}
		}
	})
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"2026-03-14 09:00:06.2", "14.03.2026 9:00:00 PM +01", "1.7734788001e+09", "4'200,5 ms", "HTTP 503: timed out"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := decoder{load: new(load)}
		if at, err := d.Mapping.time(text); err == nil {
			require.GreaterOrEqual(t, at, int64(0))
		}
		if took, err := d.amount(text, time.Millisecond); err == nil {
			require.GreaterOrEqual(t, took, int64(0))
		}
		if utf8.ValidString(text) {
			require.Equal(t, text, uncell(cell(text)))
		}
		new(row).setOutcome(text, 0)
	})
}

func BenchmarkExport(b *testing.B) {
	day := Synthetic(2000, 1)
	for name, w := range map[string]func(io.Writer) Writer{"lines": LinesWriter, "csv": CSVWriter} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.SetBytes(int64(len(write(b, w, day))))
			}
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	day := Synthetic(20000, 1)
	for name, log := range map[string]string{"lines": write(b, LinesWriter, day), "csv": write(b, CSVWriter, day), "otlp": jsonOf(otlp(steps(day[:2000]), genAI, asHex)),
		"protobuf": protobuf(b, steps(day[:2000])), "jaeger": jsonOf(obj{"data": each(steps(day[:2000]), jaeger)}),
		"langfuse": jsonOf(each(steps(day[:2000]), langfuse)), "langsmith": jsonOf(each(steps(day[:2000]), langSmith))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for o := options(b); b.Loop(); {
				o.Stdin = strings.NewReader(log)
				_, err := Open([]string{"-"}, o)(func(*results.Session) {})
				require.NoError(b, err)
			}
		})
	}
}
