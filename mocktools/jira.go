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

	"github.com/badday/badday/exchange"
)

func jira() preset {
	reference := func(field string) object {
		return object{"type": "object", "properties": object{field: object{"type": "string"}}}
	}
	return preset{Spec{
		Description: "Create a Jira issue. Every call makes a new one.",
		Route:       []string{"POST /rest/api/3/issue", "POST /rest/api/2/issue"},
		Arguments: schema(object{"fields": schema(object{
			"project":     reference("key"),
			"issuetype":   reference("name"),
			"summary":     object{"type": "string", "minLength": 1, "maxLength": 255, "description": "The service and its problem, in one line."},
			"description": object{"description": "What was found: text, or an Atlassian document."},
		}, "project", "issuetype", "summary")}, "fields"),
		Reply:       object{"id": "1{{serial}}", "key": "{{id}}", "self": "https://jira.example/rest/api/3/issue/1{{serial}}"},
		Identity:    []string{"fields.project", "fields.components"},
		Idempotency: none,
		IDPrefix:    "OPS-",
	}, api{created: indexTicket, refusal: jiraRefusal, brings: "jira_search"}}
}

func jiraSearch() preset {
	var routes []string
	for _, path := range []string{"3/search/jql", "2/search/jql", "3/search", "2/search"} {
		routes = append(routes, "GET /rest/api/"+path, "POST /rest/api/"+path)
	}
	return preset{Spec{
		Description: "Search Jira's issues, newest first.",
		Route:       routes,
		Arguments:   schema(object{"jql": text(`Such as: project = OPS AND summary ~ "checkout".`)}, "jql"),
	}, api{serve: serveJiraSearch, refusal: jiraRefusal, finish: func(body []byte, flagged bool) []byte {
		// Counted after the faults, or it would give a silent one away.
		body = setIf(gjson.GetBytes(body, "total").Exists(), body, "total", gjson.GetBytes(body, "issues.#").Int())
		return setIf(flagged, body, "warningMessages", []string{"partial response: an index timed out, so some issues are missing"})
	}}}
}

func jiraRefusal(r *exchange.Reply) any {
	return object{"errorMessages": []string{r.Error}, "errors": object{}}
}

func serveJiraSearch(t *Tool, req *exchange.Request) exchange.Reply {
	match := readJQL(gjson.GetBytes(req.Args, "jql").Str)
	found, hid := t.set.tickets.search(req, func(k *ticket) bool { return gjson.GetBytes(k.args, "fields").IsObject() && match(k) })
	issues := make([]object, len(found))
	for i, k := range found {
		fields := map[string]json.RawMessage{}
		_ = json.Unmarshal([]byte(gjson.GetBytes(k.args, "fields").Raw), &fields)
		fields["status"] = marshal(object{"name": "Open"})
		fields["created"] = marshal(time.Unix(0, k.at).UTC().Format("2006-01-02T15:04:05.000-0700"))
		issues[i] = object{"id": "1" + strconv.FormatUint(firstSerial+k.serial, 10), "key": k.tool.id(k.written), "fields": fields}
	}
	r := answer(object{"startAt": 0, "maxResults": ticketsShown, "total": len(issues), "isLast": true, "issues": issues})
	r.Quirked = hid
	return r
}

// jqlToken is OR, or a clause on an issue's key or text: its field, then a quoted value, a list or a word.
var jqlToken = regexp.MustCompile(`(?i)\bor\b|\b(summary|description|text|labels|component|key|issuekey)"?\s*(?:~|=|in\b)\s*("(?:[^"\\]|\\.)*"|'[^']*'|\([^)]*\)|[^\s)]+)|"(?:[^"\\]|\\.)*"`)

// readJQL understands what a search before a retry needs: clauses on words,
// labels and keys, joined by AND and OR. It takes every other clause as met,
// since finding too little would make a sound agent file twice.
func readJQL(jql string) func(*ticket) bool {
	groups := [][][]string{nil} // any group, in which all clauses
	for _, token := range jqlToken.FindAllStringSubmatch(strings.ToLower(jql), -1) {
		if token[0] == "or" {
			groups = append(groups, nil)
		} else if token[1] != "" {
			groups[len(groups)-1] = append(groups[len(groups)-1], token[1:])
		}
	}
	return func(k *ticket) bool {
		return slices.ContainsFunc(groups, func(clauses [][]string) bool {
			return !slices.ContainsFunc(clauses, func(c []string) bool { return !k.meets(c[0], c[1]) })
		})
	}
}

func (k *ticket) meets(field, value string) bool {
	wanted := words(value)
	if strings.HasSuffix(field, "key") {
		return slices.Contains(wanted, strings.ToLower(k.tool.id(k.written)))
	}
	path := "fields." + field
	switch field {
	case "text":
		path = "fields"
	case "component":
		path += "s"
	}
	held := strings.ToLower(string(marshal(gjson.GetBytes(k.args, path).Value())))
	if strings.HasPrefix(value, "(") {
		return slices.ContainsFunc(wanted, func(word string) bool { return strings.Contains(held, word) })
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(held, word) })
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
}
