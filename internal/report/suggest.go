package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/internal/process"
	"github.com/badday/badday/results"
)

// Suggest gives the report the commands that show and rerun one of the sessions
// in these runs or logs, as judged by the named scenario or else their own.
func (r *Report) Suggest(scenario string, paths ...string) {
	var words []string
	if scenario != "" {
		words = append(words, "--scenario", process.Quote(scenario))
	}
	for _, path := range paths {
		words = append(words, process.Quote(path))
	}
	if slices.Contains(paths, "-") {
		return
	}
	header, err := results.Header(paths[0])
	show := "badday show " + strings.Join(words, " ") + " "
	if err != nil || header.Origin != results.Driven || len(paths) > 1 && header.Shards == 0 {
		r.Show = func(s *results.Session) string { return show + process.Quote(s.ID) }
		return
	}
	r.Show = func(s *results.Session) string { return fmt.Sprint(show, s.N) }
	if header.Replay {
		return
	}
	r.Rerun = func(s *results.Session) string {
		command := fmt.Sprintf("badday run %s --session %d", process.Quote(filepath.Join(paths[0], results.ScenarioFile)), s.N)
		if from, _ := s.Span(); slices.ContainsFunc(header.Rules, func(rule results.Rule) bool { return rule.From+rule.Until > 0 }) {
			command += fmt.Sprint(" --at ", from.Sub(header.Start).Round(time.Millisecond))
		}
		return command
	}
}
