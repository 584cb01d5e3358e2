package setting

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
)

// BenchmarkRedact reads a kilobyte that holds no credential.
func BenchmarkRedact(b *testing.B) {
	text := []byte(strings.Repeat(`{"service":"checkout-k3f9x2","time":1773478800,"value":0.0412},`, 16))
	for _, tokens := range []int{0, 3, 3000, 30_000} {
		var s Secrets
		for range tokens {
			s.Add(uuid.NewString())
		}
		b.Run(fmt.Sprint(tokens, " tokens"), func(b *testing.B) {
			for b.Loop() {
				s.Redact(text)
			}
		})
	}
}

func BenchmarkAddANewToken(b *testing.B) {
	var s Secrets
	for b.Loop() {
		s.Add(uuid.NewString())
	}
}

func BenchmarkIsCredential(b *testing.B) {
	for b.Loop() {
		IsCredential("idempotency_key")
		IsCredential("service")
	}
}
