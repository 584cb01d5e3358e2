package main

import (
	"io/fs"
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

// pages gives the text of each page of the docs, by its path from the root.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "deploy/*.md", "examples/*.md"} {
		paths, _ := fs.Glob(os.DirFS("../.."), pattern)
		for _, path := range paths {
			text, err := os.ReadFile("../../" + path)
			require.NoError(t, err)
			texts[path] = string(text)
		}
	}
	return texts
}

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	texts := pages(t)
	t.Chdir("../..")
	for path, text := range texts {
		t.Run(path, func(t *testing.T) { check(t, path, text) })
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

// TestTheDocsCommandsRun runs the docs' commands; those of --help must at least be ones that the command line takes.
func TestTheHelpsExamplesAreAccepted(t *testing.T) {
	command, word := regexp.MustCompile(`badday ([^#|>&)\n]*)`), regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	for _, documented := range append(rootCommand().Commands(), rootCommand()) {
		require.Contains(t, documented.Example, documented.CommandPath())
		for _, m := range command.FindAllStringSubmatch(documented.Example, -1) {
			root, args := rootCommand(), word.FindAllString(m[1], -1)
			cmd, _, err := root.Find(args)
			require.NoError(t, err, m[0])
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
			root.SetArgs(args)
			require.NoError(t, root.Execute(), m[0])
		}
	}
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	makefile, err := os.ReadFile("../../Makefile")
	require.NoError(t, err)
	shipped := strings.Fields(regexp.MustCompile(`SHIPPED += (.*)`).FindStringSubmatch(string(makefile))[1])
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err)
			top, _, _ := strings.Cut(filepath.ToSlash(target), "/")
			require.Contains(t, shipped, top, "%s leads out of the release archive", m[0])
			if m[2] != "" {
				page, _ := os.ReadFile(target)
				require.Contains(t, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(page)), ""), " ", "-"), "#-"+m[2]+"\n", m[0])
			}
		}
	})
}

func TestEveryFaultIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/faults.md")
	require.NoError(t, err)
	for _, kind := range inject.Kinds() {
		require.Contains(t, string(page), "| `"+kind+"` |")
	}
}
