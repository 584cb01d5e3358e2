package inject

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/setting"
)

// BenchmarkSparedCall passes a call through rules of which none strikes it.
func BenchmarkSparedCall(b *testing.B) {
	for name, rule := range map[string]Rule{
		"other tools": {Kind: "drop", Tools: []string{"read"}},
		"nth":         {Kind: "drop", Nth: Ordinals{From: 9}},
		"chance":      {Kind: "drop", Chance: new(setting.Share(1e-9))},
	} {
		for _, rules := range []int{5, 500} {
			s := New(slices.Repeat([]Rule{rule}, rules), 7, tools).Session(1, nil)
			req, tool := &exchange.Request{Tool: "write", Nth: 1, Time: time.Now()}, replying(exchange.Reply{Status: 200})
			b.Run(fmt.Sprint(name, "/", rules), func(b *testing.B) {
				for b.Loop() {
					s.Call(b.Context(), req, tool)
				}
			})
		}
	}
}
