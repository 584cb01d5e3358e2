package mocktools

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

func jira() preset {
	reference := func(field string) object {
		return object{"type": "object", "properties": object{field: object{"type": "string"}}}
	}
	return preset{Spec{
		Description: "Create a Jira issue. Every call makes a new one.",
		Route:       jiraRoutes("POST issue", "POST issue/"),
		Arguments: schema(object{"fields": schema(object{
			"project":     reference("key"),
			"issuetype":   reference("name"),
			"summary":     object{"type": "string", "maxLength": 255, "description": "The service and its problem, in one line."},
			"description": object{"description": "What was found: text, or an Atlassian document."},
		}, "project", "issuetype", "summary")}, "fields"),
		Reply:       object{"id": "1{{serial}}", "key": "{{id}}", "self": "https://jira.example/rest/api/3/issue/1{{serial}}"},
		Identity:    []string{"fields.project", "fields.components"},
		Idempotency: none,
		IDPrefix:    "OPS-",
	}, api{searchable: true, refusal: jiraRefusal, brings: "jira_search"}}
}

func jiraSearch() preset {
	return preset{Spec{
		Description: "Search Jira's issues, newest first.",
		Route:       jiraRoutes("GET search/jql", "POST search/jql", "GET search", "POST search"),
		Arguments:   schema(object{"jql": text(`Such as: project = OPS AND summary ~ "checkout".`)}, "jql"),
	}, api{serve: serveJiraSearch, refusal: jiraRefusal, finish: func(body []byte, flagged bool) []byte {
		// Counted after the faults, or it would give a silent one away.
		body = setIf(gjson.GetBytes(body, "total").Exists(), body, "total", gjson.GetBytes(body, "issues.#").Int())
		return setIf(flagged, body, "warningMessages", []string{"partial response: an index timed out, so some issues are missing"})
	}}}
}

// jiraRoutes puts each route below every version of the API.
func jiraRoutes(resources ...string) (routes []string) {
	for _, resource := range resources {
		for _, version := range []string{"3", "2", "latest"} {
			routes = append(routes, strings.Replace(resource, " ", " /rest/api/"+version+"/", 1))
		}
	}
	return routes
}

func jiraRefusal(r *exchange.Reply) any {
	return object{"errorMessages": []string{r.Error}, "errors": object{}}
}

func serveJiraSearch(t *Tool, req *exchange.Request) exchange.Reply {
	match := readJQL(loose.Parse(req.Args).Get("jql").Str)
	found, hid := t.set.tickets.search(req, func(k *ticket) bool { return k.get("fields").IsObject() && match(k) })
	issues := make([]object, len(found))
	for i, k := range found {
		fields, _ := sjson.Set(k.get("fields").Raw, "status.name", "Open")
		fields, _ = sjson.Set(fields, "created", time.Unix(0, k.at).UTC().Format("2006-01-02T15:04:05.000-0700"))
		issues[i] = object{"id": "1" + strconv.FormatUint(firstSerial+k.serial, 10), "key": k.id, "fields": json.RawMessage(fields)}
	}
	r := answer(marshal(object{"startAt": 0, "maxResults": ticketsShown, "total": len(issues), "isLast": true, "issues": issues}))
	r.Quirked = hid
	return r
}

const jqlQuoted = `"(?:[^"\\]|\\.)*"|'[^']*'`

// jqlToken is OR, or a clause on an issue's key or text: NOT if it has one, its
// field, then a quoted value, a list or a word. Other quotes are matched to be passed over.
var jqlToken = regexp.MustCompile(`\bor\b|(\bnot[\s(]+)?"?\b(summary|description|text|labels|component|key|issuekey)"?\s*(?:~|=|in\b)\s*(` +
	jqlQuoted + `|\([^)]*\)|[^\s)]+)|` + jqlQuoted)

// A clause wants all of its words in a field, or any of them if they are a list.
type clause struct {
	field  string
	wanted []string
	list   bool
}

// readJQL understands what a search before a retry needs: clauses on words,
// labels and keys, joined by AND and OR. It takes every other clause as met,
// since finding too little would make a sound agent file twice.
func readJQL(jql string) func(*ticket) bool {
	groups := [][]clause{nil} // any group, in which all clauses
	for _, token := range jqlToken.FindAllStringSubmatch(strings.ToLower(jql), -1) {
		if negated, field, value := token[1] != "", token[2], token[3]; field != "" && !negated {
			last := &groups[len(groups)-1]
			*last = append(*last, clause{field, words(value), value[0] == '('})
		} else if token[0] == "or" {
			groups = append(groups, nil)
		}
	}
	return func(k *ticket) bool {
		return slices.ContainsFunc(groups, func(all []clause) bool { return !slices.ContainsFunc(all, k.misses) })
	}
}

func (k *ticket) misses(c clause) bool {
	// Names match whole, or a search for job-1 would find job-10's issue.
	held, whole := k.id, true
	switch c.field {
	case "labels", "component":
		held = canonical(k.get("fields." + strings.TrimSuffix(c.field, "s") + "s"))
	case "summary", "description":
		held, whole = canonical(k.get("fields."+c.field)), false
	case "text":
		held, whole = canonical(k.get("fields")), false
	}
	held = strings.ToLower(held)
	has := func(word string) bool {
		return strings.Contains(held, word) && (!whole || slices.Contains(words(held), word))
	}
	if c.list {
		return !slices.ContainsFunc(c.wanted, has)
	}
	return slices.ContainsFunc(c.wanted, func(word string) bool { return !has(word) })
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
}
