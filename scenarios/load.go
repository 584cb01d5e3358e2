package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/badday/badday/internal/limits"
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

// Load reads the scenario in a file, or the built-in one of that name.
func Load(name string) (*Scenario, error) {
	name, text, err := find(name, name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

// find gives the text at path, or else that of the built-in of this name.
func find(name, path string) (found, text string, err error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		text, err = readText(path, limits.ScenarioBytes)
		return path, text, err
	}
	if text, err = Builtin(name); err != nil && strings.ContainsAny(name, `./\`) {
		err = fmt.Errorf("%s is not a file; `badday init` writes a scenario, and `badday scenarios` lists the built-in ones", path)
	}
	return name, text, err
}

func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; files are named relative to the scenario", path)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)), limit+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8) || slices.Contains(text, 0):
		readable, _, _ := strings.Cut(string(text), "\x00")
		return "", fmt.Errorf("%s:%d: this is not UTF-8, nor UTF-16 with a byte order mark; save the file as UTF-8", path, 1+strings.Count(readable, "\n"))
	case int64(len(text)) > limit:
		return "", fmt.Errorf("%s is over the limit of %d MiB; split it", path, limit>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// Parse reads a scenario from YAML. Errors name the file, and the files that
// the scenario mentions are taken to lie beside it.
func Parse(file, text string) (*Scenario, error) {
	own, root, err := inherit(file, text, 0)
	if err != nil {
		return nil, err
	}
	s := &Scenario{source: root}
	if err := root.decode(reflect.ValueOf(s).Elem(), ""); err != nil {
		return nil, err
	}
	// Left out, each of these has a default, which a written 0 must not turn into.
	for key, isZero := range map[string]bool{"concurrency": s.Load.Concurrency == 0, "rate": s.Load.Rate == 0, "sessions": s.Load.Sessions == 0, "duration": s.Load.Duration == 0} {
		if n := root.get("load").get(key); n != nil && isZero {
			return nil, n.errorf("load."+key, "must be above 0; raise it, or remove the key")
		}
	}
	if own.get("name") == nil {
		s.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	builtIn := func(section string) bool {
		n := root.get(section)
		return n != nil && n != own.get(section) && slices.Contains(Builtins(), n.at.file)
	}
	s.inheritedGoal = builtIn("goal") || slices.Contains(Builtins(), file)
	s.givesSessions = root.get("load").get("sessions") != nil && !builtIn("load") && !slices.Contains(Builtins(), file)
	if s.Agent.Command != "" {
		if s.Agent.Dir, err = filepath.Abs(root.get("agent").beside(s.Agent.Dir)); err != nil {
			return nil, err
		}
	}
	if set, err := s.Toolset(nil); err == nil && builtIn("faults") {
		s.aim(set)
	}
	return s, s.Verify()
}

// inherit gives a file's own sections, and those with the rest filled in.
func inherit(file, text string, depth int) (own, whole *node, err error) {
	if own, err = parse(position{file, 0}, text); err != nil {
		return nil, nil, err
	}
	if own.shape == scalar || own.shape == list {
		return nil, nil, own.errorf("", "a scenario is made of sections such as `agent:`; `badday init` writes one")
	}
	if prompts := own.get("prompts"); prompts != nil {
		if prompts, err = expandPrompts(prompts); err != nil {
			return nil, nil, err
		}
		own = own.with("prompts", prompts)
	}
	parent := own.get("extends")
	if parent == nil && file == Default && depth > 0 {
		return own, own, nil
	}
	baseFile, baseText := Default, ""
	switch {
	case parent == nil:
		baseText, _ = Builtin(Default)
	case depth > 8:
		return nil, nil, parent.errorf("extends", "scenarios extend each other in a circle; remove one `extends`")
	default:
		if baseFile, baseText, err = find(parent.text, parent.beside(parent.text)); err != nil {
			return nil, nil, parent.errorf("extends", "%w", err)
		}
	}
	if _, whole, err = inherit(baseFile, baseText, depth+1); err != nil {
		return nil, nil, err
	}
	if goal := whole.get("goal"); goal != nil && own.get("prompts") != nil && slices.Contains(Builtins(), goal.at.file) {
		whole = whole.without("goal") // a built-in goal goes with the built-in prompts
	}
	base, whole := whole, own.without("extends")
	for i, key := range base.keys {
		if own.get(key.text) == nil {
			whole.keys, whole.items = append(whole.keys, key), append(whole.items, base.items[i])
		}
	}
	return own, whole, nil
}

// Verify validates every section, also after a program or a flag has changed
// one. Its error names the file and line where there is one.
func (s *Scenario) Verify() error { return s.Locate(validate(reflect.ValueOf(s), "")) }

// Locate adds the file and line to an error that names a field.
func (s *Scenario) Locate(err error) error {
	wrong, ok := errors.AsType[*setting.Error](err)
	if !ok || s.source == nil {
		return err
	}
	return s.source.find(wrong.Field).errorf(wrong.Field, "%w", wrong.Err)
}
