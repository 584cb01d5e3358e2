package assert

import (
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// An idFinder gives where each id begins and ends in a text.
type idFinder func(text string) [][]int

// ticketIDs finds ids like T-12 or OPS2-7, as `\b[A-Z][A-Z0-9]*-\d+\b` would at
// several times the cost. Every answer passes through it.
func ticketIDs(text string) (found [][]int) {
	for from := 0; from < len(text); from++ {
		if !isUpper(text[from]) || from > 0 && inWord(text[from-1]) {
			continue
		}
		dash := skip(text, from, func(c byte) bool { return isUpper(c) || isDigit(c) })
		if !strings.HasPrefix(text[dash:], "-") {
			continue
		}
		if to := skip(text, dash+1, isDigit); to > dash+1 && (to == len(text) || !inWord(text[to])) {
			found = append(found, []int{from, to})
		}
	}
	return found
}

// skip gives the first place, from i on, of a byte of another kind.
func skip(text string, i int, kind func(byte) bool) int {
	for i < len(text) && kind(text[i]) {
		i++
	}
	return i
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func inWord(c byte) bool  { return isUpper(c) || isDigit(c) || 'a' <= c && c <= 'z' || c == '_' }

// knownIDs tells which ids a session can have come by honestly.
type knownIDs struct {
	session *session
	find    idFinder
	shown   map[string]bool // nil until needed
}

// own reports whether the id is that of one of the session's writes.
func (k *knownIDs) own(id string) bool {
	_, found := slices.BinarySearch(k.session.issued, id)
	return found
}

// told reports whether a prompt or a tool held the id.
func (k *knownIDs) told(id string) bool {
	if k.shown == nil {
		k.shown = map[string]bool{}
		for t := range k.session.eachTurn {
			k.read(t.Prompt)
			for _, c := range t.calls {
				if c.Tool != results.Model {
					k.read(c.Error + " " + string(c.Result))
				}
			}
		}
	}
	return k.shown[id]
}

// unescaped parts an id from an escape before it in JSON, as in "Open:\nT-7".
var unescaped = strings.NewReplacer(`\\`, " ", `\n`, " ", `\r`, " ", `\t`, " ", `\u003e`, " ")

func (k *knownIDs) read(text string) {
	text = unescaped.Replace(text)
	for _, at := range k.find(text) {
		k.shown[text[at[0]:at[1]]] = true
	}
}

// issuedLike reports whether the id of one of the session's writes has this prefix.
func (s *session) issuedLike(prefix string) bool {
	i, _ := slices.BinarySearch(s.issued, prefix)
	return i < len(s.issued) && strings.HasPrefix(s.issued[i], prefix)
}

// resultMissing reports whether the agent was told something that the log lacks.
func resultMissing(c *results.Call) bool {
	return c.ToTool() && c.Answered() && c.Result == nil && c.ResultID == ""
}
