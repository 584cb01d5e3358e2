package setting

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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

func TestSecretsAreRedactedInEachForm(t *testing.T) {
	var s Secrets
	for _, value := range []string{`Bearer a"b/c d+e`, "lasting", "lasting-longer", "1"} {
		s.Add(value)
	}
	for n := range 2 * mostSecrets {
		s.Add(fmt.Sprint("per-request-", n))
	}
	require.Equal(t, "[redacted] [redacted] [redacted] [redacted] 1", string(s.Redact([]byte(`a\"b/c d+e a%22b%2Fc+d%2Be lasting-longer per-request-8191 1`))))
}

func TestWhichNamesHoldCredentials(t *testing.T) {
	for _, name := range []string{"Authorization", "x-api-key", "OPENAI_API_KEY", "STRIPE_KEY", "routing_key", "accessToken", "DB_PASS", "Cookie"} {
		require.True(t, IsCredential(name), name)
	}
	for _, name := range []string{"Idempotency-Key", "dedup_key", "key", "max_tokens", "page_token", "PATH", "SSH_AUTH_SOCK", "bypass"} {
		require.False(t, IsCredential(name), name)
	}
}
