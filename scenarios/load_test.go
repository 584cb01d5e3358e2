package scenarios

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/badday/badday/results"
)

func parsed(t require.TestingT, text string) *Scenario {
	s, err := Parse("my.yaml", text)
	require.NoError(t, err)
	return s
}

// loadFiles writes names and contents to a folder, and loads the first.
func loadFiles(t *testing.T, files ...string) (*Scenario, error) {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return Load(filepath.Join(dir, files[0]))
}

func TestSectionsLeftOutComeFromSlowTools(t *testing.T) {
	s := parsed(t, "agent: http://127.0.0.1:8000/chat")
	require.Equal(t, []any{"my", int64(7), 40, 5, "create_ticket"}, []any{s.Name, s.Seed, s.Load.Count(), len(s.Faults), s.Finish().Tool})
	require.Nil(t, s.ForLog().Goal)

	require.Empty(t, parsed(t, "faults: []").Faults)
	require.Nil(t, parsed(t, "checks: {calls: {max: 3}}").Checks.Duplicates, "a section replaces the default whole")
	require.NotNil(t, parsed(t, "checks:\n  duplicates:\n").Checks.Duplicates, "a check with no settings is on")
	require.Nil(t, parsed(t, "prompts: [Hello]").Goal)
	require.NotNil(t, parsed(t, "goal: {tool: create_ticket}").ForLog().Goal)
	require.Len(t, parsed(t, "tools: {create_ticket: {idempotency: none}}").Faults, 4, "no redeliver")
}

func TestExtends(t *testing.T) {
	s, err := loadFiles(t, "a.yaml", "extends: b.yaml\nseed: 1", "b.yaml", "seed: 2\nagent: {command: ./run}\ndrain: 9s")
	require.NoError(t, err)
	require.Equal(t, []any{int64(1), "9s", true}, []any{s.Seed, s.Drain.String(), filepath.IsAbs(s.Agent.Dir)})
	_, err = loadFiles(t, "a.yaml", "extends: a.yaml")
	require.ErrorContains(t, err, "circle")
	_, err = loadFiles(t, "a.yaml", "extends: b.yaml", "b.yaml", "\ndrain: 9")
	require.ErrorContains(t, err, "b.yaml:2: drain: 9 has no unit")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	scenario, prompts := "seed: 3\nprompts: prompts.txt\n", "Café {{service}}: up?\n\n  # two\n"
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return text
		}
	}
	for _, save := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
	} {
		s, err := loadFiles(t, "a.yaml", save(scenario), "prompts.txt", save(prompts))
		require.NoError(t, err)
		require.Equal(t, []Prompt{{Text: "Café {{service}}: up?"}, {Text: "# two"}}, s.Prompts)
	}
	_, err := loadFiles(t, "a.yaml", "seed: 3\nprompts: [Caf\xe9]\n")
	require.ErrorContains(t, err, "a.yaml:2: this is not UTF-8")
	_, err = loadFiles(t, "a.yaml", "\n")
	require.ErrorContains(t, err, "a.yaml is empty")
}

func TestYAMLAsPeopleTypeIt(t *testing.T) {
	s := parsed(t, "%YAML 1.2\n---\nload: {concurrency:4, sessions:8}\nfaults: [&lost {kind:drop, tools: [create_ticket], nth: 1}, {<<: *lost, nth: 2}]\nprompts: [Is it up?]\n---\n")
	require.Equal(t, Traffic{Concurrency: 4, Sessions: 8}, s.Load)
	require.Equal(t, []any{"drop", []string{"create_ticket"}, "2"}, []any{s.Faults[1].Kind, s.Faults[1].Tools, s.Faults[1].Nth.String()})
}

func TestWhichPromptsNameAFile(t *testing.T) {
	s, err := loadFiles(t, "a.yaml", "prompts: [my prompts.txt, Summarise notes.txt, python.jsonl]", "my prompts.txt", "one", "python.jsonl", `"\ud83d\ude00 a\/b"`)
	require.NoError(t, err)
	require.Equal(t, []Prompt{{Text: "one"}, {Text: "Summarise notes.txt"}, {Text: "😀 a/b"}}, s.Prompts)
}

func TestPromptsOfSeveralTurnsAndGoals(t *testing.T) {
	s, err := loadFiles(t, "a.yaml", "prompts:\n  - [a, b]\n  - {file: p.jsonl, goal: {answer: x}}", "p.jsonl", `"c"`+"\n"+`{"turns": ["d"], "goal": {"answer": "y"}}`)
	require.NoError(t, err)
	require.Equal(t, []Prompt{{Turns: []string{"a", "b"}}, {Text: "c", Goal: &results.Goal{Answer: "x"}}, {Turns: []string{"d"}, Goal: &results.Goal{Answer: "y"}}}, s.Prompts)
	_, err = loadFiles(t, "a.yaml", "prompts: p.jsonl", "p.jsonl", "\"a\"\n{\"txt\": \"b\"}")
	require.ErrorContains(t, err, `p.jsonl:2: prompts.1: unknown key "txt"; did you mean "text"?`)
}

func TestBadInputNamesItsLine(t *testing.T) {
	bomb := "a: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"seed: 1\nfault: []":                                   `my.yaml:2: unknown key "fault"; did you mean "faults"?`,
		"seed: 1\nseed: 2":                                     "my.yaml:2: ",
		"load:\n  rate: 5\n":                                   `my.yaml:2: load.rate: "5" is not a rate`,
		"load:\n  rate: 5/s\n":                                 "my.yaml:2: load.rate: needs an end",
		"load:\n  sessions: many\n":                            `my.yaml:2: load.sessions: "many" is not a whole number`,
		"load:\n  concurrency: 1000000\n":                      "my.yaml:2: load.concurrency: must be from 1 to 100000",
		"faults:\n  - kind: drop\n    chance: 30\n":            `my.yaml:3: faults.0.chance: "30" is not a share`,
		"faults:\n  - {kind: drop}\n  - {kind: delay}\n":       "my.yaml:3: faults.1: a delay fault needs `for`",
		"checks: {calls: {tools: {serch: 1}}}":                 `my.yaml:1: checks.calls.tools.serch: unknown tool`,
		"prompts: [{text: a, goal: {tool: b}}]":                `prompts.0.goal.tool: unknown tool "b"`,
		"margins: {calls: {floor: -1}}":                        "margins.calls.floor: -1 is no amount",
		"drain:\n":                                             "my.yaml:1: drain: has no value",
		"checks: {}":                                           "any agent would pass",
		"checks: [calls]":                                      "my.yaml:1: checks: needs keys with values, from: abandoned",
		"\ngoal: {tool: create_tickt}":                         `my.yaml:2: goal.tool: unknown tool "create_tickt"; did you mean "create_ticket"?`,
		"goal: {answer: '('}":                                  "my.yaml:1: goal.answer: error parsing regexp",
		"prompts:\n  - {{service}} is down\n":                  "my.yaml:2: ",
		"agent: {url: 'http://127.0.0.1:{{port}}/'}":           "add `command:`",
		"seed: 1\nprompts: [!include a.txt]":                   "my.yaml:2: !include is a YAML tag",
		"seed: 1\nprompts:\n  - \"abc\ndrain: 1s":              "quoted scalar that begins on line 3",
		"seed: 1\nname: a\x01b":                                "my.yaml:2: control characters",
		"seed: 1\nprompts: &a [*a]":                            "my.yaml:2: nested deeper",
		"prompts:\n  - {{service}}\n":                          "my.yaml:2: text that starts with a brace needs quotes",
		"prompts: [{file: a.txt, text: b}]":                    "`file` stands in place of `text`",
		"load:\n\tsessions: 1":                                 "my.yaml:2: found character that cannot start any token; put plain spaces in place of the tabs",
		"```yaml\nseed: 1\n```":                                "remove the code fence",
		`{"prompts": [{"text": null}]}`:                        "prompts.0.text: has no value",
		"prompts: prompts.xlsx":                                "is a table",
		"{\n\"seed\": 1,\n\"drain\": 5}":                       "my.yaml:3: drain: 5 has no unit",
		"seed: 1\n---\nseed: 2":                                "my.yaml:3: a second document",
		"x: " + strings.Repeat("[", 100_000):                   "nested deeper than the limit",
		"x:\n" + strings.Repeat("- ", 100_000):                 "nested deeper than the limit",
		bomb:                                                   "past the limit",
		"tools:\n  create_ticket:\n    idempotency: stripey\n": `my.yaml:3: tools.create_ticket.idempotency: `,
	} {
		_, err := Parse("my.yaml", text)
		require.ErrorContains(t, err, want, "%.80s", text)
	}
}

func TestASavedScenarioReadsBackTheSame(t *testing.T) {
	for _, name := range Builtins() {
		s, err := Load(name)
		require.NoError(t, err)
		require.JSONEq(t, string(s.JSON()), string(parsed(t, string(s.YAML())).JSON()))
	}
	s := parsed(t, `tools: {x: {reply: {n:1, a: [2.5, 1e30, 1e20, true, null, "1", "true", "null", 007, 2026-03-14, "", {"<<": {}}]}}}`)
	for _, saved := range [][]byte{s.YAML(), s.JSON()} {
		reply, _ := json.Marshal(parsed(t, string(saved)).Tools["x"].Reply)
		require.JSONEq(t, `{"n": 1, "a": [2.5, 1e30, 1e20, true, null, "1", "true", "null", "007", "2026-03-14", "", {"<<": {}}]}`, string(reply))
	}
	rapid.Check(t, func(t *rapid.T) {
		s := parsed(t, "faults: []")
		s.Prompts[0].Text = "x" + rapid.String().Draw(t, "prompt")
		s.Name = rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-z0-9 .:#%/=-]{1,6}`)).Draw(t, "name")
		for _, saved := range [][]byte{s.YAML(), s.JSON()} {
			again := parsed(t, string(saved))
			require.Equal(t, []any{s.Prompts, s.Name}, []any{again.Prompts, again.Name})
		}
	})
}

func TestANumberKeepsItsDigits(t *testing.T) {
	s := parsed(t, "agent: {url: http://127.0.0.1:1, protocol: {body: {text: '{{prompt}}', user: 1234567, bot: 1234567890123456789}}}")
	for _, s := range []*Scenario{s, parsed(t, string(s.YAML())), parsed(t, string(s.JSON()))} {
		require.Equal(t, "map[bot:1234567890123456789 text:{{prompt}} user:1234567]", fmt.Sprint(s.Agent.Protocol.Body)) // as a form sends them
	}
}

func TestPromptsFromAList(t *testing.T) {
	for name, text := range map[string]string{"p.yaml": "- a\n- [b, c]", "p.json": `["a", {"turns": ["b", "c"]}]`} {
		s, err := loadFiles(t, "a.yaml", "prompts: "+name, name, text)
		require.NoError(t, err)
		require.Equal(t, []Prompt{{Text: "a"}, {Turns: []string{"b", "c"}}}, s.Prompts)
	}
}

func TestAClosedLoopRamps(t *testing.T) {
	load := parsed(t, "load: {stages: [{duration: 10s, concurrency: 10}, {duration: 10s, concurrency: 30, ramp: true}]}").Load
	for elapsed, want := range map[time.Duration]int{0: 10, 10 * time.Second: 10, 15 * time.Second: 20, 20 * time.Second: 0} {
		level, ok := load.Level(elapsed)
		require.Equal(t, []any{want, want > 0}, []any{level, ok})
	}
}

func TestASavedScenarioHoldsNoCredential(t *testing.T) {
	t.Setenv("FROM_THE_SHELL", "secret-8")
	s := parsed(t, `
agent:
  command: DB_PASSWORD=secret-1 ./run --api-key 'secret-2' --mode fast
  url: https://me:secret-3@agent.example/chat?token=secret-4&v=1.10
  env: {JIRA_TOKEN: secret-5, VERSION: 1.10, MAX_TOKENS: 4096, USE_AUTH: true, OTHER: sk-secret-6aaaaaaaaaaaaaaaaaaaa}
  protocol: {headers: {Authorization: Bearer secret-7, X-Api-Key: "${FROM_THE_SHELL}"}}
tools:
  orders: {role: read, upstream: "https://shop.test/?api_key=secret-9", headers: {Cookie: secret-0}}
  whoami: {reply: {agent: {token: hunter33}}}
prompts: ["My password: hunter22"]`)
	saved := string(s.YAML())
	require.NotContains(t, saved, "secret-")
	for _, kept := range []string{"DB_PASSWORD=${DB_PASSWORD} ./run", "--mode fast", "token=${TOKEN}&v=1.10", `JIRA_TOKEN: "${JIRA_TOKEN}"`, `"1.10"`, `"4096"`, `"true"`, "${FROM_THE_SHELL}", "hunter22", "hunter33"} {
		require.Contains(t, saved, kept)
	}
	require.NotContains(t, string(s.Secrets().Redact([]byte("secret-1 secret-2 secret-3 secret-4 secret-5 secret-7 secret-8"))), "secret")
	require.Equal(t, saved, string(parsed(t, saved).YAML()))
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(Schema(), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	check := func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return resolved.Validate(value)
	}
	for _, name := range Builtins() {
		text, _ := Builtin(name)
		require.NoError(t, check(text), name)
	}
	require.NoError(t, check("agent: http://127.0.0.1:1\nprompts: [a, [b, c]]"))
	require.Error(t, check("checks: {duplicate: {}}"))
	require.Error(t, check("faults: [{kind: dealy}]"))
}

func FuzzParse(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Builtin(name)
		f.Add(text)
	}
	f.Add("load: &a {stages: [{duration: 1s, rate: 1/s}]}\ntools: {x: {<<: *a, reply: !!str 1}}")
	f.Add(`{"agent": {"command": "x -u a -p b", "env": {"A_TOKEN": "c"}}, "prompts": [["a"], {"text": "b.txt"}], "tools": {"x": {"reply": [1.5, null]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Parse("nowhere/my.yaml", text); err == nil {
			for _, saved := range [][]byte{s.YAML(), s.JSON()} {
				require.JSONEq(t, string(s.JSON()), string(parsed(t, string(saved)).JSON()))
			}
		}
	})
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for want, files := range map[string][]string{
		"over the limit of 16 MiB":           {"a.yaml", "name: &a " + strings.Repeat("x", 100_000) + "\nprompts: [" + strings.Repeat("*a, ", 200) + "]"},
		"limit of 1000000 lines":             {"a.yaml", "prompts:\n" + strings.Repeat("- a\n", 1_000_000)},
		"the scenario is over the limit":     {"a.yaml", "prompts: [p.txt, p.txt]", "p.txt", strings.Repeat("a", 9<<20)}, // or the saved run would not open
		"more than the limit of 100000":      {"a.yaml", "prompts: p.txt", "p.txt", strings.Repeat("a\n", 100_001)},
		"a.yaml:1: load.rate: must be above": {"a.yaml", "load: {rate: 0/s, duration: 8h}"},
	} {
		_, err := loadFiles(t, files...)
		require.ErrorContains(t, err, want)
	}
}

func TestCredentialsInOddPlacesAreNotSaved(t *testing.T) {
	saved := string(parsed(t, `agent:
  url: https://hidden0123456789abc@agent.test/chat?sv=2026&sig=hidden7
  command: curl -s -u bob:hidden1 x && docker run -u nobody:nogroup x
  env: {API_KEY_PROD: hidden2, SECRET_KEY_BASE: hidden3, DB_PWD: hidden4, AUTH_HEADER: Bearer hidden555,
    SLACK: "https://hooks.slack.com/services/T0/B0/hidden6", OPENAI_API_BASE: kept1, PWD: kept2, TOKEN_URL: kept3}`).YAML())
	require.NotContains(t, saved, "hidden")
	require.Contains(t, saved, "nobody:nogroup")
	require.Equal(t, 3, strings.Count(saved, "kept"))
}

func TestASessionsOwnValueIsNoCredential(t *testing.T) {
	s := parsed(t, `agent:
  url: http://127.0.0.1:1/chat?token={{session}}
  protocol: {headers: {Cookie: "sid={{session}}", Authorization: "Bearer {{ session }}"}, body: {q: "{{prompt}}", session_token: "{{session}}"}}`)
	require.Equal(t, s.Agent, parsed(t, string(s.YAML())).Agent, "or its sessions could not be run again")
	require.Equal(t, "${COOKIE}", conceal("Cookie", "auth=hidden; sid={{session}}", nil))
}

func TestAShortFlagHoldsACredentialOnlyWhereItsCommandShowsThat(t *testing.T) {
	saved := func(command string) string { return conceal("command", command, nil) }
	for _, command := range []string{
		"agent -password hidden", "agent -api-key=hidden", "agent -u bob -p hidden", "agent --user bob@shop.test -p '9hidden'", "sshpass -p hidden ssh x",
		"docker login -p hidden", "mysql -h db -phidden", "redis-cli -h db -a hidden", "agent eyJhbGci.eyJhidden.c2ln", "agent glpat-hidden012345678901234567",
	} {
		require.NotContains(t, saved(command), "hidden")
		require.Equal(t, saved(command), saved(saved(command)))
	}
	for _, command := range []string{
		"agent -p {{port}}", "agent -p prod", "mkdir -p logs && python -u agent.py -p staging", "docker run -u nobody -p 127.0.0.1:{{port}}:80 x",
		"agent -u bob -p 8080", "agent -u bob -p $PORT", "mysql -p shop", "agent -max-tokens 4096", "python -m login.agent -p 8000",
	} {
		require.Equal(t, command, saved(command))
	}
}

func BenchmarkParse(b *testing.B) {
	var keys strings.Builder
	for n := range 60_000 {
		fmt.Fprintf(&keys, "    NAME_%d: value\n", n)
	}
	for name, text := range map[string]string{
		"one line":       "agent: http://127.0.0.1:8000/chat",
		"60,000 keys":    "agent:\n  env:\n" + keys.String(),
		"60,000 prompts": "prompts:\n" + strings.Repeat("  - Errors are up on {{service}}.\n", 60_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parsed(b, text)
			}
		})
	}
}
