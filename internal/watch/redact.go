package watch

import (
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/setting"
)

// redact takes out of a span what its arguments and result name as credentials,
// before it is written anywhere.
func redact(span *logs.Span) {
	var secrets *setting.Secrets
	var note func(value gjson.Result, depth int)
	note = func(value gjson.Result, depth int) {
		value.ForEach(func(name, inner gjson.Result) bool {
			if inner.Type == gjson.JSON && depth > 0 {
				note(inner, depth-1)
			} else if inner.Type == gjson.String && setting.IsCredential(name.Str) {
				if secrets == nil {
					secrets = &setting.Secrets{}
				}
				secrets.Add(inner.Str)
			}
			return true
		})
	}
	const deepest = 16 // each level reads all below it again
	note(gjson.Parse(span.Args), deepest)
	note(gjson.Parse(span.Result), deepest)
	if secrets != nil {
		for _, text := range []*string{&span.Args, &span.Result, &span.Error} {
			*text = string(secrets.Redact([]byte(*text)))
		}
	}
}
