package setting

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
)

// AddURL remembers the credentials in a URL.
func (s *Secrets) AddURL(u *url.URL) {
	if password, ok := u.User.Password(); ok {
		s.Add(password)
	} else {
		s.Add(u.User.Username()) // a token, where it stands alone
	}
	for name, values := range u.Query() {
		if IsCredential(name) || name == "key" || name == "sig" {
			s.Add(values[0])
		}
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
					if s.Add(password); password == "" {
						s.Add(user)
					}
				}
			}
		}
	}
}
