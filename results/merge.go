package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	f.Samples = append(f.Samples, other.Samples...)
	slices.SortStableFunc(f.Samples, func(a, b Sample) int { return a.Time.Compare(b.Time) })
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
