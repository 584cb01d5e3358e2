package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// Alike refuses two saved scenarios that set their agents different tasks or
// press them unequally, and names the first difference. Anything else may differ.
func Alike(baseline, candidate json.RawMessage) error {
	for _, section := range []string{"prompts", "tools", "model", "faults", "load.concurrency", "load.rate", "load.stages"} {
		if found := difference(section, gjson.GetBytes(baseline, section), gjson.GetBytes(candidate, section)); found != "" {
			return fmt.Errorf("the runs differ in more than the agent: %s; run both versions with one scenario", found)
		}
	}
	return nil
}

// Mismatch refuses pairs that got different prompts, as replays of two logs do.
func (c *Comparison) Mismatch() error {
	if c.mismatch == 0 {
		return nil
	}
	return fmt.Errorf("the runs differ in more than the agent: session %d has different prompts; run both versions on one scenario or log", c.mismatch)
}

// promptOf hashes a session's first prompt, less the names that are new in each run.
func promptOf(s *results.Session) uint64 {
	if len(s.Turns) == 0 {
		return 0
	}
	return xxhash.Sum64String(strings.ReplaceAll(strings.ReplaceAll(s.Turns[0].Prompt, s.Marker, ""), s.ID, ""))
}

func difference(path string, a, b gjson.Result) string {
	var ours, theirs map[string]gjson.Result
	switch {
	case a.Raw == b.Raw:
		return ""
	case a.Type == gjson.JSON && b.Type == gjson.JSON:
		ours, theirs = children(a), children(b)
	case len(children(a))+len(children(b)) == 0 && (a.Type == gjson.JSON || b.Type == gjson.JSON): // empty on one side, absent on the other
		return ""
	default:
		return fmt.Sprintf("%s is %.200s in the baseline and %.200s in the candidate", path, cmp.Or(a.Raw, "absent"), cmp.Or(b.Raw, "absent"))
	}
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if found := difference(path+"."+key, ours[key], theirs[key]); found != "" {
			return found
		}
	}
	return ""
}

// children gives an object's members by name, or a list's by index.
func children(v gjson.Result) map[string]gjson.Result {
	all := map[string]gjson.Result{}
	if v.Type == gjson.JSON {
		for key, value := range v.ForEach {
			all[key.String()] = value
		}
	}
	return all
}
