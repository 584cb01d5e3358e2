package setting

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

// IsCredential reports whether a header, variable or argument of this name
// usually holds a credential.
func IsCredential(name string) bool {
	before, word := lastWord(strings.ToLower(name))
	switch word { // API_KEY_PROD and SECRET_KEY_BASE are what they would be without their last word
	case "prod", "production", "staging", "dev", "test", "live", "base":
		before, word = lastWord(before)
	}
	// qualifier gives what stands before an ending: "api" in both api_key and apikey.
	qualifier := func(ending string) string {
		if word == ending {
			return before
		}
		return strings.TrimSuffix(word, ending)
	}
	switch {
	case strings.HasSuffix(word, "token"):
		return !endsIn(qualifier("token"), "page", "next", "continuation", "progress", "sync", "client")
	case strings.HasSuffix(word, "key"):
		// STRIPE_KEY and X-Service-Key are credentials; an argument such as cache_key is not.
		header := before == "x" || strings.HasPrefix(before, "x-") || strings.HasPrefix(before, "x_")
		loud := word == "key" && before != "" && (header || !strings.ContainsFunc(name, unicode.IsLower))
		return endsIn(qualifier("key"), "api", "access", "secret", "private", "routing", "app", "application", "auth", "subscription") ||
			loud && !endsIn(before, "idempotency", "dedup", "issue", "project", "public", "websocket")
	}
	return endsIn(word, "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization", "cookie", "signature") ||
		slices.Contains([]string{"auth", "pass", "pat", "dsn", "jwt"}, word) || word == "pwd" && before != ""
}

// IsCredentialParameter is IsCredential for a URL's query or a command's flag,
// where shorter names hold one too: Google's key and Azure's sig.
func IsCredentialParameter(name string) bool {
	return name == "key" || name == "sig" || IsCredential(name)
}

func lastWord(name string) (before, word string) {
	name = strings.TrimRightFunc(name, noLetter)
	start := strings.LastIndexFunc(name, noLetter) + 1
	return strings.TrimRightFunc(name[:start], noLetter), name[start:]
}

func noLetter(r rune) bool { return r < 'a' || r > 'z' }

func endsIn(text string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}

// AddURL remembers the credentials in a URL.
func (s *Secrets) AddURL(u *url.URL) {
	password, _ := u.User.Password()
	s.addLogin(u.User.Username(), password)
	for name, values := range u.Query() {
		if IsCredentialParameter(name) {
			s.Add(values[0])
		}
	}
}

func (s *Secrets) addLogin(user, password string) {
	if s.Add(password); password == "" {
		s.Add(user) // a token, where it stands alone
	}
}

// AddHeader remembers the credentials among headers, and the parts that they are made of.
func (s *Secrets) AddHeader(h http.Header) {
	for name, values := range h {
		if !IsCredential(name) {
			continue
		}
		for _, value := range values {
			s.Add(value)
			if strings.HasSuffix(name, "Cookie") {
				for pair := range strings.SplitSeq(value, ";") {
					_, crumb, _ := strings.Cut(pair, "=")
					if s.Add(crumb); name == "Set-Cookie" { // the rest are attributes
						break
					}
				}
			} else if scheme, token, ok := strings.Cut(value, " "); ok {
				s.Add(token)
				if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
					user, password, _ := strings.Cut(string(pair), ":")
					s.addLogin(user, password)
				}
			}
		}
	}
}

// CredentialShapes matches the credentials that show what they are. Whichever group matched is the value.
const CredentialShapes = `\b(?:Bearer +([\w.~+/=-]{8,})|` +
	`((?:(?:sk|pk|rk)[-_]|(?:gh[pousr]|github_pat|gsk|hf|lsv2)_|glpat-|AIza)[\w-]{20,}|xox[a-z]-[\w-]{10,}|eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+))`

var shapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(CredentialShapes) })

// AddShapes remembers the credentials that show what they are in free text.
func (s *Secrets) AddShapes(text string) {
	for _, match := range shapes().FindAllStringSubmatch(text, -1) {
		s.Add(match[1] + match[2])
	}
}

// HideCredentials gives JSON without the strings that stand under a
// credential's name, for payloads that no run has seen. It does not change its argument.
func HideCredentials(doc []byte) []byte { return CredentialsIn(doc).Redact(doc) }

// CredentialsIn gives the strings that stand under a credential's name in any of these JSON documents.
func CredentialsIn(docs ...[]byte) *Secrets {
	found := &Secrets{}
	for _, doc := range docs {
		found.AddJSON(doc, IsCredential, "")
	}
	return found
}

// AddJSON remembers each string of a JSON text that follows a credential's name,
// but for one that is known to be none. It reads the text once, however deep it is.
func (s *Secrets) AddJSON(doc []byte, isCredential func(name string) bool, except string) {
	if s == nil {
		return
	}
	name := ""
	for quoted, rest := nextString(loose.View(doc)); quoted != ""; quoted, rest = nextString(rest) {
		if strings.HasPrefix(strings.TrimSpace(rest), ":") {
			name = quoted[1 : len(quoted)-1]
		} else if len(quoted) >= len(head{})+2 && isCredential(name) {
			if value := gjson.Parse(quoted).Str; value != except {
				s.Add(value)
			}
		}
	}
}

// nextString gives the next string of a JSON text, with its quotes, and what follows it.
func nextString(text string) (quoted, rest string) {
	start := strings.IndexByte(text, '"')
	for i := start + 1; start >= 0 && i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[start : i+1], text[i+1:]
		}
	}
	return "", ""
}
