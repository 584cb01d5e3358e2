package logs

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// setStatus reads the word for how a call or a turn went.
func (r *row) setStatus(word string) error {
	switch word {
	case "ok", "success", "succeeded", "successful", "completed", "answered":
		r.status = http.StatusOK
	case "partial":
		r.status, r.flags = http.StatusOK, r.flags|partial
	case "error", "failed", "failure", "fail", "err":
		if r.status = http.StatusInternalServerError; r.err != "" { // its text may say more, as of a timeout
			r.setOutcome(r.err, 0)
		}
	case "timeout", "timedout", "deadlineexceeded", "499":
		r.fate = string(results.Left)
	case "cancelled", "canceled", "hungup":
		r.fate = string(results.Cancelled)
	case "dropped":
		r.fate = string(results.Dropped)
	case "cut", "torn":
		r.fate = string(results.Cut)
	case "stalled":
		r.fate = string(results.Stalled)
	default:
		if folded := fold(strings.TrimSuffix(word, ".0")); folded != word {
			return r.setStatus(folded)
		}
		code, _ := strconv.Atoi(strings.TrimRight(strings.TrimPrefix(word, "http"), "abcdefghijklmnopqrstuvwxyz"))
		if code < 100 || code > 599 {
			return fmt.Errorf("%.40q is no status; say what it means under log.statuses in the scenario", word)
		}
		r.status = int64(code)
	}
	return nil
}

// ending gives how the turn ended whose last row this is.
func (r *row) ending() results.Ending {
	switch fate := results.Fate(r.fate); {
	case r.tool != "": // the status is the call's
	case fate == results.Left, fate == results.Stalled:
		return results.TimedOut
	case fate == results.Cancelled:
		return results.HungUp
	case fate == results.Cut:
		return results.Torn
	case fate != results.Delivered, r.status >= http.StatusBadRequest:
		return results.Failed
	}
	return results.Answered
}

// lazy compiles a pattern on its first use.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	errorText  = lazy(`(?i)^(?:an error occurred|(?:\w*(?:error|exception)|timeout|timed out|failed)(?:[:(]|$| (?:executing|calling|invoking|while|after|to)\b))`)
	statusText = lazy(`(?i)(?:^|http|status|error|code)\W{0,4}([45]\d\d)\b(?:$|[^.])`)
)

// failureIn gives the error that a result holds: frameworks catch a tool's exception and hand it to the model as its result.
func failureIn(result string) (failure string) {
	v := gjson.Parse(result)
	if v.Type == gjson.String && errorText().MatchString(v.Str[:min(len(v.Str), 100)]) {
		return v.Str
	}
	for key, value := range v.ForEach {
		switch {
		case key.Str == "error" && !noError(value.String()):
			return value.String()
		case (key.Str == "ok" || key.Str == "success") && value.Type == gjson.False, key.Str == "status" && value.Str == "error":
			failure = result
		}
	}
	return failure
}

// noError knows how a field for errors says that there was none.
func noError(text string) bool {
	switch text {
	case "false", "False", "FALSE", "0", "no", "No", "none", "{}", "[]":
		return true
	}
	return isNull(text)
}

// hideInURLs takes the credentials out of the addresses that an HTTP client's error quotes.
func hideInURLs(text string) string {
	if !strings.ContainsAny(text, "?@") {
		return text
	}
	var found setting.Secrets
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'()<>\`, r) }) {
		if address, err := url.Parse(word); err == nil {
			found.AddURL(address)
		}
	}
	return found.RedactText(text)
}

// setOutcome gives a row the status that an error's text and an HTTP code, either of which may be missing, amount to.
func (r *row) setOutcome(failure string, code int) {
	failure = hideInURLs(failure)
	r.err, r.status = failure[:min(len(failure), 500)], int64(cmp.Or(code, http.StatusOK))
	if failure == "" || code >= http.StatusBadRequest {
		return
	}
	words := fold(r.err)
	late := strings.Contains(words, "timeout") || strings.Contains(words, "timedout") || strings.Contains(words, "deadline")
	if match := statusText().FindStringSubmatch(r.err); match != nil && (!late || match[1] == "408" || match[1] >= "499") { // "TimeoutError: 400 ms" is no refusal
		r.status, _ = strconv.ParseInt(match[1], 10, 64)
	} else if late {
		r.status, r.fate = 0, string(results.Left)
	} else {
		r.status = http.StatusInternalServerError
	}
}
