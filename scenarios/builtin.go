package scenarios

import (
	"embed"
	"strings"

	"github.com/badday/badday/setting"
)

// Default is the built-in scenario that supplies whatever a file leaves out.
const Default = "slow-tools"

//go:embed builtin/*.yaml
var builtins embed.FS

// Builtins gives the names of the built-in scenarios.
func Builtins() (names []string) {
	files, _ := builtins.ReadDir("builtin")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// Builtin gives the text of a built-in scenario.
func Builtin(name string) (string, error) {
	text, _ := builtins.ReadFile("builtin/" + name + ".yaml")
	return string(text), setting.OneOf("", "built-in scenario", name, Builtins())
}
