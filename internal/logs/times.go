package logs

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// time reads a moment as Unix nanoseconds. One without a zone is in UTC.
func (m Mapping) time(text string) (int64, error) {
	if nanoseconds, ok := unixTime(text); ok {
		return nanoseconds, nil
	}
	t, err := time.Parse(time.RFC3339, asRFC3339(text))
	if err != nil {
		if t, err = m.writtenTime(text); err != nil {
			return 0, err
		}
	}
	if seconds := t.Unix(); seconds < 0 || seconds > math.MaxInt64/int64(2*time.Second) {
		return 0, fmt.Errorf("the time %.40q is out of range; mend it", text)
	}
	return t.UnixNano(), nil
}

// asRFC3339 mends the two common departures from it: a space for the T, and no zone.
func asRFC3339(text string) string {
	if len(text) > 10 && text[10] == ' ' {
		text = text[:10] + "T" + text[11:]
	}
	if len(text) > 10 && !strings.HasSuffix(text, "Z") && !strings.ContainsAny(text[10:], "+-") {
		text += "Z"
	}
	return text
}

// unixTime tells the unit by the size: from 1973 to 2116 each has its own number of digits.
func unixTime(text string) (int64, bool) {
	if strings.Contains(text, ":") {
		return 0, false
	}
	if mantissa, _, ok := strings.Cut(strings.ToLower(text), "e+"); ok && len(mantissa) > 10 { // a shorter one has lost its seconds
		number, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	number, err := strconv.ParseUint(whole, 10, 63)
	for places, unit := 9, uint64(1e9); err == nil && unit > 0; places, unit = places-3, unit/1000 {
		if number >= 1e17/unit && number < math.MaxInt64/2/unit {
			part, err := strconv.ParseUint("0"+(fraction + "000000000")[:places], 10, 63)
			return int64(number*unit + part), err == nil
		}
	}
	return 0, false
}

var (
	clockPattern = lazy(`(?i)^(.+?)(?:,? +(?:at |@ )?|[T:_])(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?[\s\p{Zs}]*([ap]m)? *(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?(?: utc| gmt)?$`)
	datePattern  = lazy(`^(\d\d?)([/.-])(\d\d?)[/.-](\d{4}|\d\d)$`)
)

func (m Mapping) writtenTime(text string) (time.Time, error) {
	unreadable := fmt.Errorf("%.40q is not a time; write one like 2026-03-14T09:00:06.2Z, or Unix time with all its digits", text)
	parts := clockPattern().FindStringSubmatch(text[:min(len(text), 100)])
	if parts == nil {
		return time.Time{}, unreadable
	}
	date, seconds, half, zone := parts[1], parts[3], strings.ToUpper(parts[4]), strings.ReplaceAll(parts[5], ":", "")
	if seconds == "" {
		return time.Time{}, fmt.Errorf("the time %q has no seconds, which a spreadsheet may have hidden; export it with them", text)
	}
	layouts, err := m.dateLayouts(date)
	if err != nil {
		return time.Time{}, err
	}
	clock := " 15:04:05 -0700"
	if half != "" {
		clock = " 3:04:05PM -0700"
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout+clock, date+" "+parts[2]+seconds+half+" "+zone+"+0000"[len(zone):]); err == nil {
			return t, nil
		}
	}
	return time.Time{}, unreadable
}

func (m Mapping) dateLayouts(date string) ([]string, error) {
	parts := datePattern().FindStringSubmatch(date)
	if parts == nil {
		return []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2/Jan/2006", "Jan 2, 2006", "Jan 2 2006",
			"2 January 2006", "January 2, 2006", "Mon, 2 Jan 2006"}, nil
	}
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[3])
	mark, year := parts[2], "2006"[4-len(parts[4]):]
	switch {
	case m.DateOrder == "mdy", m.DateOrder == "" && second > 12:
		return []string{"1" + mark + "2" + mark + year}, nil
	case m.DateOrder == "dmy", first > 12, first == second, mark == ".":
		return []string{"2" + mark + "1" + mark + year}, nil
	}
	return nil, refuse("the date %s is ambiguous; set log.date_order to dmy or mdy in the scenario", date)
}

// amount reads a count, or a duration in nanoseconds. With no unit given, the text must have its own.
func (d *decoder) amount(text string, unit time.Duration) (int64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || d.commas || d.Mapping.Decimal == "comma" {
		if text, err = d.withPoint(text, unit == 1); err != nil {
			return 0, err
		}
		if own, err := time.ParseDuration(strings.ToLower(text)); err == nil && own >= 0 && unit != 1 {
			return int64(own), nil
		}
		number, err = strconv.ParseFloat(text, 64)
	}
	switch value := math.Round(number * float64(unit)); {
	case err != nil || !(number >= 0 && value < math.MaxInt64/4):
		return 0, fmt.Errorf("%.40q is not a number from 0 up; mend it", text)
	case unit == 0 && number > 0:
		return 0, refuse("%s has no unit; name this column as duration_ms or duration_s under log.columns in the scenario", text)
	default:
		return int64(value), nil
	}
}

// withPoint rewrites a number so that its only mark is a decimal point.
func (d *decoder) withPoint(text string, whole bool) (string, error) {
	bare := strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "").Replace(text)
	last := strings.LastIndexAny(bare, ".,")
	if last < 0 {
		return bare, nil
	}
	mark, digits := bare[last:last+1], strings.NewReplacer(".", "", ",", "").Replace(bare[:last])
	decimal := strings.Count(bare, mark) == 1
	if grouped := len(bare)-last == 4 && last >= 1 && last <= 3 && bare[0] != '0' && bare[len(bare)-1] <= '9'; decimal && grouped && len(digits) == last {
		if !whole && d.Mapping.Decimal == "" {
			return "", refuse("the number %s is ambiguous; set log.decimal to point or comma in the scenario", text)
		}
		decimal = !whole && (mark == ",") == (d.Mapping.Decimal == "comma")
	}
	if decimal {
		digits += "."
	}
	return digits + bare[last+1:], nil
}
