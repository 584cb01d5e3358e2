// Package setting holds the kinds of value that scenarios are written in, and
// the errors for wrong ones. Each kind reads and writes itself as text.
package setting

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Duration is a time with its unit, such as 45s or 1h30m.
type Duration time.Duration

// D gives it as a time.Duration.
func (d Duration) D() time.Duration { return time.Duration(d) }

func (d Duration) String() string {
	text := d.D().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	s := compact(text)
	parsed, err := time.ParseDuration(s)
	if _, notNumber := strconv.ParseFloat(s, 64); err != nil && notNumber == nil {
		return fmt.Errorf("%s has no unit; write %[1]ss for seconds or %[1]sms for milliseconds", s)
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration; write one like 500ms, 45s, 2m or 8h", text)
	}
	*d = Duration(parsed)
	return nil
}

// A Share is a part of a whole, written 30% or 0.3.
type Share float64

func (s Share) String() string { return strconv.FormatFloat(float64(s)*100, 'g', 12, 64) + "%" }

// MarshalText implements encoding.TextMarshaler.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(compact(text), "%")
	value, err := strconv.ParseFloat(number, 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return fmt.Errorf("%q is not a share; write one from 0%% to 100%%, like 30%% or 0.3", text)
	}
	*s = Share(value)
	return nil
}

// A Rate is a number of events a second, written 5/s, 300/m or 1/10s.
type Rate float64

// MarshalText implements encoding.TextMarshaler.
func (r Rate) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%g/s", float64(r)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rate) UnmarshalText(text []byte) error {
	number, unit, _ := strings.Cut(compact(text), "/")
	count, badCount := strconv.ParseFloat(number, 64)
	per, err := time.ParseDuration(unit)
	if err != nil {
		per, _ = time.ParseDuration("1" + unit)
	}
	if badCount != nil || per <= 0 || !(count >= 0) || math.IsInf(count/per.Seconds(), 0) {
		return fmt.Errorf("%q is not a rate; write one like 5/s, 300/m or 1/10s", text)
	}
	*r = Rate(count / per.Seconds())
	return nil
}

// compact forgives the spaces and capitals of "2 S" and "30 %".
func compact(text []byte) string {
	return strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
}
