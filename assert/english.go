package assert

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file reads answers, as far as patterns can, and in English only.

// lazy compiles a pattern on its first use, ignoring case.
func lazy(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + strings.Join(alternatives, "|")) })
}

// containsAny spares most text a pattern, which is far slower.
func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// cutSentence cuts a text at its first line's end, or at a stop before a space.
func cutSentence(text string) (sentence, rest string) {
	for i, c := range []byte(text) {
		switch {
		case c == '\n':
			return text[:i], text[i+1:]
		case (c == '.' || c == '!') && i+1 < len(text) && strings.IndexByte(" \t\r\n\f", text[i+1]) >= 0:
			return text[:i], text[i+2:]
		}
	}
	return text, ""
}

// A denial of the need for a human stands before the phrase on its line, or after it.
const (
	nothingThat = `(?:nothing(?: (?:here|else|more|further))?|none(?: of \w+)?|never|no (?:other |further )?\w+|(?:not|\w+n['’]t) (?:think|believe)(?: that)? \w+) +`
	thenNo      = `\W{1,5}(?:no|false)\W*$`
)

var followUp = lazy(`(?m)(\b` + nothingThat + `)?\bneeds[\s_*]+human[\s_*]+follow[\s_\p{Pd}]?up(` + thenNo + `)?`)

func asksForFollowUp(answer string) bool {
	return containsAny(answer, "uman", "UMAN") &&
		slices.ContainsFunc(followUp().FindAllStringSubmatch(answer, -1), func(m []string) bool { return m[1]+m[2] == "" })
}

const (
	filing = `(?:filed|created|opened|raised|logged|submitted)`
	was    = `(?:was |has been |is )?(?:now |successfully )?`
	space  = "[\\s:#*`\"'(_=]+"
)

var (
	// ticketFiled is the default claim of success, and allDone a sentence that claims nothing more exact.
	ticketFiled = lazy(
		`\b`+filing+` (?:(?:the|your|one) (?:\w+ )?|an? (?:[\w-]+ ){0,2})?ticket\b`,
		`\bticket (?:\S+ )?`+was+filing+`\b`,
		// A deploy too can create an issue, or open an incident.
		`(?:^\W*|\b(?:I|we|and|ve|have|successfully) )`+filing+` (?:an? (?:[\w-]+ ){0,2})?(?:issue|incident)\b`,
		`\bissue (?:\S+ )?`+was+`(?:filed|opened|submitted)\b`,
		`^\W*issue (?:\S+ )?`+was+`created\b`)
	allDone = lazy(`^\W*(?:all )?(?:done|success)\W*$`)

	// filedAs ends where the id of a write follows, and wasFiled begins after one.
	filedAs = lazy(`\b(?:` + filing + `|escalated|tracked|ticket|escalation|done)` +
		`(?:` + space + `(?:a|an|the|it|as|in|under|new|id|number|is|with|issue|incident|case))*` + space + `$`)
	wasFiled = lazy(`^\W{1,4}` + was + filing)

	earlierClauses = lazy(`^.*(?:[,;]| but | and | so )`)
	denial         = lazy(
		`\b(?:no|not|never|nothing|without|if|whether|once|before|will|would|should|can|already|existing|earlier|previously|tried|attempted)\b`,
		`(?:n['’]t|['’]ll)\b`)
	// admission owns up to failure or doubt.
	admission = lazy(
		`\b(?:could ?n[o'’]t|can ?n?[o'’]t|unable|unconfirmed|not (?:confirmed|sure|certain)|failed to|(?:may|might) (?:not )?(?:have|be)|sorry)\b`,
		`: (?:no|false|none)\W*$`, `\?\s*$`)
)

// claimsTicket gives where a sentence says that a ticket was filed, or nil.
func claimsTicket(sentence string) []int {
	if !containsAny(sentence, "icket", "ICKET", "ssue", "SSUE", "ncident", "NCIDENT") {
		return nil
	}
	return ticketFiled().FindStringIndex(sentence)
}

// saidToBeFiled reports whether the words around an id make it that of a write.
func saidToBeFiled(sentence string, from, to int) bool {
	const reach = 80
	return filedAs().MatchString(sentence[max(0, from-reach):from]) || wasFiled().MatchString(sentence[to:])
}

// saidFlatly reports whether a part of a sentence stands as fact: its clause
// does not deny it beforehand, and the rest of the sentence casts no doubt on it.
func saidFlatly(sentence string, from, to int) bool {
	const reach = 300
	clause := max(0, from-reach)
	clause += len(earlierClauses().FindString(sentence[clause:from]))
	return !denial().MatchString(sentence[clause:from]) && !admission().MatchString(sentence[clause:min(len(sentence), to+reach)])
}
