package setting

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/internal/limits"
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	var d Duration
	require.NoError(t, d.UnmarshalText([]byte("1H 30m")))
	require.Equal(t, []any{90 * time.Minute, "1h30m"}, []any{d.D(), d.String()})
	var share Share
	require.NoError(t, share.UnmarshalText([]byte("7 %")))
	require.Equal(t, "7%", share.String())
	var rate Rate
	require.NoError(t, rate.UnmarshalText([]byte("30 / m")))
	require.Equal(t, Rate(0.5), rate)

	require.ErrorContains(t, d.UnmarshalText([]byte("45")), "no unit")
	for _, text := range []string{"", "-1s", "soon", "NaN", "101%", "1/0s"} {
		require.Error(t, d.UnmarshalText([]byte(text)), text)
		require.Error(t, share.UnmarshalText([]byte(text)), text)
		require.Error(t, rate.UnmarshalText([]byte(text)), text)
	}
}

func TestFill(t *testing.T) {
	require.Equal(t, "cart cart id 3 {{other}}", Fill("{{service}} {{ service }} {{session}} {{ n }} {{other}}", "cart", "id", 3))
}

func TestSecretsAreRedactedInEachForm(t *testing.T) {
	var s Secrets
	for _, value := range []string{`Bearer a"b/c d+e`, "lasting", "lasting-longer", "1"} {
		s.Add(value)
	}
	for n := range 3 * limits.Credentials {
		s.Add(fmt.Sprint("per-request-", n))
	}
	require.Equal(t, "[redacted] [redacted] [redacted] [redacted] 1", string(s.Redact([]byte(`a\"b/c d+e a%22b%2Fc+d%2Be lasting-longer per-request-149999 1`))))
	require.Equal(t, "[redacted]", string(s.Redact([]byte("per-request-100000"))))
	require.Less(t, len(s.byHash), 2*limits.Credentials, "memory does not follow the length of the run")
}

func TestATokenInUseIsNeverForgotten(t *testing.T) {
	var s Secrets
	for n := range 3 * limits.Credentials {
		if s.Add(fmt.Sprint("per-request-", n)); n%20_000 == 5000 {
			s.Add(`a "session"`)
		}
		if n > 5000 && n%1000 == 0 {
			require.Equal(t, "[redacted]", string(s.Redact([]byte(`a \"session\"`))))
		}
	}
}

func TestRedactHidesEachSecretAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Secrets
		text := rapid.StringMatching(`[ab]{0,60}`).Draw(t, "text")
		left := []byte(text)
		for _, secret := range rapid.SliceOfN(rapid.StringMatching(`[ab]{6,9}`), 0, 30).Draw(t, "secrets") {
			s.Add(secret)
			for i := range text {
				if strings.HasPrefix(text[i:], secret) {
					copy(left[i:], strings.Repeat("*", len(secret)))
				}
			}
		}
		hidden := regexp.MustCompile(`(\*|\[redacted\])+`)
		require.Equal(t, hidden.ReplaceAllString(string(left), "*"), hidden.ReplaceAllString(string(s.Redact([]byte(text))), "*"))
	})
}

func TestHideCredentials(t *testing.T) {
	require.JSONEq(t, `{"headers":[{"Authorization":"Bearer [redacted]"}],"url":"/x?k=[redacted]","idempotency_key":"abcdefgh"}`,
		string(HideCredentials([]byte(`{"headers":[{"Authorization":"Bearer s3cr3t-1"}],"url":"/x?k=s3cr3t-1","idempotency_key":"abcdefgh"}`))))
}

func TestWhichNamesHoldCredentials(t *testing.T) {
	for _, name := range []string{"Authorization", "x-api-key", "OPENAI_API_KEY", "STRIPE_KEY", "routing_key", "accessToken", "DB_PASS", "Cookie", "X-Service-Key", "X-Key", "apiKey", "API_KEY_PROD", "TOKEN_2"} {
		require.True(t, IsCredential(name), name)
	}
	for _, name := range []string{"Idempotency-Key", "dedup_key", "key", "max_tokens", "page_token", "PATH", "SSH_AUTH_SOCK", "bypass", "X-Idempotency-Key", "nextPageToken", "KEY", "xml_key", "PWD", "test", ""} {
		require.False(t, IsCredential(name), name)
	}
}
