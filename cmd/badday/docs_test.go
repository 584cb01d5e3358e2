package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/scenarios"
)

// eachPage gives the text of each page of the docs, by its path from the root.
func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	t.Chdir("../..")
	for _, pattern := range []string{"*.md", "docs/*.md", "deploy/*.md", "examples/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			t.Run(path, func(t *testing.T) { check(t, path, string(text)) })
		}
	}
}

func blocks(text, language string) (found []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func TestTheDocsScenariosLoad(t *testing.T) {
	section := regexp.MustCompile(`(?m)^(extends|agent|load|prompts|tools|model|faults|checks|margins|log):`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, block := range blocks(text, "yaml") {
			if section.MatchString(block) {
				_, err := scenarios.Parse(path, block)
				require.NoError(t, err, block)
			}
		}
	})
}

// The stories in testdata run these commands for real; here each line of the
// docs must be one that the command line takes.
func TestTheDocsCommandsAreAccepted(t *testing.T) {
	command, word := regexp.MustCompile(`(?m)^(?:\w+=\S+ )*badday ([^#|>&\n]*)`), regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	eachPage(t, func(t *testing.T, _, text string) {
		for _, m := range command.FindAllStringSubmatch(strings.ReplaceAll(strings.Join(blocks(text, "sh"), ""), "\\\n", ""), -1) {
			root := rootCommand()
			root.SetArgs(word.FindAllString(m[1], -1))
			cmd, _, err := root.Find(word.FindAllString(m[1], -1))
			require.NoError(t, err, m[0])
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
			require.NoError(t, root.Execute(), m[0])
		}
	})
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err)
			if m[2] != "" {
				page, _ := os.ReadFile(target)
				require.Contains(t, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(page)), ""), " ", "-"), "#-"+m[2]+"\n", m[0])
			}
		}
	})
}

func TestEveryCommandAndFaultIsDocumented(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		require.Contains(t, cmd.Example, "badday "+cmd.Name())
	}
	page, err := os.ReadFile("../../docs/faults.md")
	require.NoError(t, err)
	for _, kind := range inject.Kinds() {
		require.Contains(t, string(page), "| `"+kind+"` |")
	}
}
