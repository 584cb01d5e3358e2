package setting

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHideCredentials(t *testing.T) {
	require.JSONEq(t, `{"headers":[{"Authorization":"Bearer [redacted]"}],"url":"/x?k=[redacted]","idempotency_key":"abcdefgh"}`,
		string(HideCredentials([]byte(`{"headers":[{"Authorization":"Bearer s3cr3t-1"}],"url":"/x?k=s3cr3t-1","idempotency_key":"abcdefgh"}`))))
}
