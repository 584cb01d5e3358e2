package logs

import (
	"cmp"
	"io"
	"net/http"
	"slices"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/badday/badday/results"
)

// VegetaWriter writes each judged session as one of vegeta's results, in JSON.
// One that got no answer or broke a check is an error.
func VegetaWriter(out io.Writer) Writer {
	encode := vegeta.NewJSONEncoder(out)
	return func(s *results.Session) error {
		if s.ID == "" {
			return nil
		}
		from, _ := s.Span()
		r := vegeta.Result{Attack: s.Version, Seq: uint64(s.N), Timestamp: from, Latency: s.Score.Time, Method: http.MethodPost, URL: "session:" + s.ID}
		for _, t := range s.Turns {
			r.BytesOut, r.BytesIn = r.BytesOut+uint64(len(t.Prompt)), r.BytesIn+uint64(len(t.Answer))
			if t.Ending != results.Answered {
				r.Error = "no answer: " + cmp.Or(string(t.Ending), "not seen")
			}
		}
		if i := slices.IndexFunc(s.Score.Offences, func(o results.Offence) bool { return !o.Shared }); i >= 0 {
			r.Error = s.Score.Offences[i].Check + ": " + s.Score.Offences[i].Cause
		}
		if r.Error == "" {
			r.Code = http.StatusOK
		}
		return encode(&r)
	}
}
