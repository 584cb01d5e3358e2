package mocktools

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/setting"
)

func (t *Tool) isCredential(name string) bool {
	return !t.arguments.properties[name].harmless && setting.IsCredential(name) && !slices.Contains(t.spec.Key, name)
}

// noteCredentials adds every credential in a JSON value to the run's secrets.
// The session's marker is none, though a model may put it in any argument.
func (t *Tool) noteCredentials(name string, value gjson.Result, marker string) {
	switch {
	case t.set.Secrets == nil: // as for a log, whose every call comes here
	case value.Type == gjson.JSON:
		value.ForEach(func(inner, v gjson.Result) bool {
			if value.IsArray() {
				inner.Str = name
			}
			t.noteCredentials(inner.Str, v, marker)
			return true
		})
	case value.Type == gjson.String && t.isCredential(name) && value.Str != marker:
		t.set.Secrets.Add(value.Str)
	}
}

func noteURL(s *setting.Secrets, u *url.URL) {
	if password, ok := u.User.Password(); ok {
		s.Add(password)
	} else {
		s.Add(u.User.Username()) // a token, where it stands alone
	}
	for name, values := range u.Query() {
		if setting.IsCredential(name) || name == "key" || name == "sig" {
			s.Add(values[0])
		}
	}
}

func noteHeader(s *setting.Secrets, h http.Header) {
	for name, values := range h {
		if !setting.IsCredential(name) {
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
					if s.Add(password); password == "" {
						s.Add(user)
					}
				}
			}
		}
	}
}
