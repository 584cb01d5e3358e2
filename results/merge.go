package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Open gives the saved runs in dirs as one: the shards of a run, or whole runs
// of one scenario. A shard that is missing or repeated is a doubt.
func Open(dirs ...string) Source {
	return func(each func(*Session)) (*Facts, error) {
		headers := make([]*Run, len(dirs))
		for i, dir := range dirs {
			var err error
			if headers[i], err = Header(dir); err != nil {
				return nil, err
			}
			if what := difference(headers[0], headers[i]); what != "" {
				return nil, fmt.Errorf("%s and %s differ in %s, so they are not parts of one run; check each on its own", dirs[0], dir, what)
			}
		}
		var all *Facts
		for i, dir := range dirs {
			again := slices.ContainsFunc(headers[:i], func(h *Run) bool { return h.Start.Equal(headers[i].Start) && h.Shard == headers[i].Shard })
			switch {
			case all == nil:
				all = read(dir, each)
			case again:
				all.Notes = append(all.Notes, dir+" was given twice and is counted once.")
			default:
				all.merge(read(dir, each))
			}
		}
		if all == nil {
			return nil, errors.New("no run was given")
		}
		all.Doubts = append(all.Doubts, ShardDoubts(headers...)...)
		return all, nil
	}
}

// ShardDoubts names the shards that are missing from, or repeated in, these
// parts of one run.
func ShardDoubts(parts ...*Run) (doubts []string) {
	total := parts[0].Shards
	seen := map[int]int{}
	for _, part := range parts {
		if seen[part.Shard]++; seen[part.Shard] == 2 && total > 0 {
			doubts = append(doubts, fmt.Sprintf("shard %d of %d was given more than once; give badday check one folder for each shard", part.Shard, total))
		}
	}
	if len(seen) < total {
		doubts = append(doubts, fmt.Sprintf("%d of %d shards are missing (here are %v, counting from 0); give badday check the folders of all of them",
			total-len(seen), total, slices.Sorted(maps.Keys(seen))))
	}
	return doubts
}

// difference names what keeps two logs from being judged as one, if anything.
func difference(a, b *Run) string {
	switch {
	case a.Shards != b.Shards:
		return "the number of shards"
	case a.Shards > 0 && a.Seed != b.Seed:
		return "seed"
	case a.Origin != b.Origin || len(a.Rules) != len(b.Rules) || (a.Only == 0) != (b.Only == 0):
		return "the kind of run"
	}
	var x, y map[string]json.RawMessage
	_, _ = json.Unmarshal(a.Scenario, &x), json.Unmarshal(b.Scenario, &y) // a log may hold no scenario
	for _, section := range append(slices.Sorted(maps.Keys(x)), slices.Sorted(maps.Keys(y))...) {
		own := slices.Contains([]string{"name", "seed", "agent", "listen"}, section) // each machine may have its own
		if !own && !bytes.Equal(x[section], y[section]) {
			return section
		}
	}
	return ""
}

func (f *Facts) merge(other *Facts) {
	if other.Start.Before(f.Start) {
		f.Start = other.Start
	}
	if other.End.After(f.End) {
		f.End = other.End
	}
	for i := range min(len(f.Fired), len(other.Fired)) {
		f.Fired[i] += other.Fired[i]
	}
	if f.Shards > 0 {
		f.Samples = sumSamples(f.Samples, other.Samples)
	} else if leftOpen(other.Samples) > leftOpen(f.Samples) {
		f.Samples = other.Samples // whole runs share no connections, so the worst stands for all
	}
	f.Doubts = append(f.Doubts, other.Doubts...)
	f.Troubles = append(f.Troubles, other.Troubles...)

	s, o := &f.Strays, &other.Strays
	s.Calls, s.Writes, s.Escalations = s.Calls+o.Calls, s.Writes+o.Writes, s.Escalations+o.Escalations
	s.Tokens, s.Conflicts, s.Examples = s.Tokens+o.Tokens, s.Conflicts+o.Conflicts, append(s.Examples, o.Examples...)
	for tool, n := range o.ByTool {
		if s.ByTool == nil {
			s.ByTool = map[string]int{}
		}
		s.ByTool[tool] += n
	}
}

// sumSamples adds up two shards. Each one's latest sample holds until its next.
func sumSamples(a, b []Sample) (sum []Sample) {
	var x, y Sample
	for len(a)+len(b) > 0 {
		var at time.Time
		if len(b) == 0 || len(a) > 0 && !a[0].Time.After(b[0].Time) {
			x, a, at = a[0], a[1:], a[0].Time
		} else {
			y, b, at = b[0], b[1:], b[0].Time
		}
		sum = append(sum, Sample{
			Time: at, Sessions: x.Sessions + y.Sessions, Peak: x.Peak + y.Peak, Ended: x.Ended + y.Ended, Connections: x.Connections + y.Connections,
		})
	}
	return sum
}

func leftOpen(samples []Sample) int {
	if len(samples) == 0 {
		return -1
	}
	return samples[len(samples)-1].Connections
}
