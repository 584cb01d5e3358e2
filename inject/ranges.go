package inject

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/badday/badday/setting"
)

// Ordinals is one call number or a range of them: 1, 2..4, or 3.. for the third
// and all later. To is 0 for no end, and the zero value holds every number.
type Ordinals struct{ From, To int }

func (o Ordinals) holds(n int) bool { return n >= o.From && (o.To == 0 || n <= o.To) }

func (o Ordinals) String() string {
	switch o.To {
	case o.From:
		return strconv.Itoa(o.From)
	case 0:
		return fmt.Sprint(o.From, "..")
	}
	return fmt.Sprintf("%d..%d", o.From, o.To)
}

// MarshalText implements encoding.TextMarshaler.
func (o Ordinals) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// MarshalJSON writes a single call's number as a number.
func (o Ordinals) MarshalJSON() ([]byte, error) {
	if o.From == o.To {
		return json.Marshal(o.From)
	}
	return json.Marshal(o.String())
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Ordinals) UnmarshalText(text []byte) error {
	from, to := ends(text)
	var badFrom, badTo error
	o.From, badFrom = strconv.Atoi(from)
	o.To, badTo = strconv.Atoi(cmp.Or(to, "0"))
	if badFrom != nil || badTo != nil || o.From < 1 || to != "" && o.To < o.From {
		return fmt.Errorf("%q is not a call number; count from 1, like 1, 2..4 or 3.. for all from the third", text)
	}
	return nil
}

// A Window is a stretch of the run: 10s..30s, or 1h.. to the end.
type Window struct{ From, Until setting.Duration }

func (w Window) holds(elapsed, every time.Duration) bool {
	since := elapsed - w.From.D()
	if every > 0 && since > 0 {
		since %= every
	}
	return since >= 0 && (w.Until == 0 || since < (w.Until-w.From).D())
}

// MarshalText implements encoding.TextMarshaler.
func (w Window) MarshalText() ([]byte, error) {
	if w.Until == 0 {
		return fmt.Append(nil, w.From, ".."), nil
	}
	return fmt.Appendf(nil, "%v..%v", w.From, w.Until), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Window) UnmarshalText(text []byte) error {
	from, until := ends(text)
	err := cmp.Or(w.From.UnmarshalText([]byte(from)), w.Until.UnmarshalText([]byte(cmp.Or(until, "0s"))))
	if err == nil && until != "" && w.Until <= w.From {
		err = fmt.Errorf("%q is not a window; write its start and end, like 10s..30s, or 10s.. to the end of the run", text)
	}
	return err
}

// A Spread is a time to draw: fixed (3s), even over a range (2s..5s), or
// log-normal through a median and a higher percentile (p50=1s p99=9s).
type Spread struct {
	Low, High setting.Duration
	Tail      float64 // if above 50, Low is the median and High is this percentile
}

// Exactly gives the Spread of one fixed time.
func Exactly(d time.Duration) Spread {
	return Spread{Low: setting.Duration(d), High: setting.Duration(d)}
}

// at gives the time at a quantile from 0 to 1.
func (s Spread) at(q float64) time.Duration {
	if s.Tail == 0 {
		return s.Low.D() + time.Duration(q*float64(s.High-s.Low))
	}
	normal := func(q float64) float64 { return math.Erfinv(2*q - 1) }
	drawn := float64(s.Low) * math.Pow(float64(s.High)/float64(s.Low), normal(q)/normal(s.Tail/100))
	return time.Duration(min(drawn, float64(24*time.Hour)))
}

func (s Spread) String() string {
	switch {
	case s.Tail > 0:
		return fmt.Sprintf("p50=%v p%g=%v", s.Low, s.Tail, s.High)
	case s.Low == s.High:
		return s.Low.String()
	}
	return fmt.Sprintf("%v..%v", s.Low, s.High)
}

// MarshalText implements encoding.TextMarshaler.
func (s Spread) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Spread) UnmarshalText(text []byte) error {
	*s = Spread{}
	low, high := ends(text)
	wrong := fmt.Errorf("%q is not a time to wait; write one like 3s, 2s..5s or p50=1s p99=9s", text)
	if words := strings.Fields(strings.NewReplacer("=", " ", ",", " ").Replace(strings.ToLower(low))); len(words) == 4 && words[0] == "p50" {
		low, high = words[1], words[3]
		if s.Tail, _ = strconv.ParseFloat(strings.TrimPrefix(words[2], "p"), 64); !(s.Tail > 50 && s.Tail < 100) {
			return wrong
		}
	}
	badLow, badHigh := s.Low.UnmarshalText([]byte(low)), s.High.UnmarshalText([]byte(high))
	if err := cmp.Or(badLow, badHigh); err != nil && !strings.ContainsAny(string(text), "-=") {
		return err
	} else if err != nil || s.High < s.Low || s.Tail > 0 && s.Low == 0 {
		return wrong
	}
	return nil
}

// ends splits "a..b"; both ends of a lone "a" are a.
func ends(text []byte) (from, to string) {
	from, to, isRange := strings.Cut(string(text), "..")
	if !isRange {
		to = from
	}
	return strings.TrimSpace(from), strings.TrimSpace(to)
}
