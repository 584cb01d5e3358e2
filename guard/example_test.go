package guard_test

import (
	"context"
	"fmt"

	"github.com/badday/badday/guard"
)

func ExampleChain() {
	send := func(_ context.Context, c guard.Call) (string, error) {
		return fmt.Sprint("points since ", c.Args["start"]), nil
	}
	tools := guard.Chain(send, guard.Loops{}.Guard, guard.Keys{Session: "s1"}.Guard, guard.Retry{}.Guard, guard.Budget{}.Guard)

	for _, start := range []string{"now-15m", "now-16m", "now-17m"} {
		result, err := tools(context.Background(), guard.Call{Tool: "query_metrics", Args: map[string]any{"service": "checkout", "start": start}})
		if err != nil {
			result = err.Error()
		}
		fmt.Println(result)
	}
	// Output:
	// points since now-15m
	// points since now-16m
	// blocked: query_metrics was already asked this 2 times. Do not repeat it; go on with what you have
}
