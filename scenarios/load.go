package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/badday/badday/internal/limits"
)

// Load reads the scenario in a file, or the built-in one of that name.
func Load(name string) (*Scenario, error) {
	f, text, err := find(name, name)
	if err != nil {
		return nil, err
	}
	return load(f, text)
}

// Parse reads a scenario from YAML. Errors name the file, and the files that
// the scenario mentions are taken to lie beside it.
func Parse(name, text string) (*Scenario, error) { return load(&file{name: name}, text) }

func load(f *file, text string) (*Scenario, error) {
	r := &reader{}
	root, err := r.sections(f, text)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Name: strings.TrimSuffix(filepath.Base(f.name), filepath.Ext(f.name)), source: root}
	if err := r.inherit(root); err != nil {
		return nil, err
	}
	if err := r.expandPrompts(root.get("prompts")); err != nil {
		return nil, err
	}
	if err := root.decode(reflect.ValueOf(s).Elem(), ""); err != nil {
		return nil, err
	}
	// Left out, each of these has a default, which a written 0 must not turn into.
	for key, value := range s.Load.Amounts() {
		if n := root.get("load").get(key); n != nil && value == 0 {
			return nil, n.errorf("load."+key, "must be above 0; raise it, or remove the key")
		}
	}
	if s.Agent.Command != "" {
		if s.Agent.Dir, err = filepath.Abs(root.get("agent").beside(s.Agent.Dir)); err != nil {
			return nil, err
		}
	}
	if root.get("faults").builtIn() {
		s.aim()
	}
	return s, s.Verify()
}

// sections reads a scenario's own file.
func (r *reader) sections(f *file, text string) (*node, error) {
	root, err := r.parse(f, text)
	if err != nil {
		return nil, err
	}
	if root.shape != mapping && root.shape != null {
		return nil, root.errorf("", "a scenario is made of sections such as `agent:`; `badday init` writes one")
	}
	root.shape = mapping
	return root, nil
}

// inherit fills in the sections left out, from each scenario extended and last from the default.
func (r *reader) inherit(root *node) error {
	const longestChain = 8
	parent := root.get("extends")
	for depth := 0; ; depth++ {
		f, text, err := find(Default, "")
		if parent != nil {
			if f, text, err = find(parent.text, parent.beside(parent.text)); depth > longestChain {
				err = errors.New("scenarios extend each other in a circle; remove one `extends`")
			}
		}
		if err != nil {
			return parent.errorf("extends", "%w", err)
		}
		base, err := r.sections(f, text)
		if err != nil {
			return err
		}
		if f.builtIn && root.get("prompts") != nil { // a built-in goal goes with the built-in prompts
			base.remove("goal")
		}
		base.remove("name")
		root.fill(base.items...)
		root.remove("extends")
		if parent = base.get("extends"); f.builtIn && f.name == Default {
			return nil
		}
	}
}

// find gives the text at path, or else that of the built-in of this name.
func find(name, path string) (f *file, text string, err error) {
	if isFile(path) {
		if text, err = readText(path, limits.ScenarioBytes); err == nil && strings.TrimSpace(text) == "" {
			err = fmt.Errorf("%s is empty; `badday init` writes a scenario", path) // or a lost file would pass for the default
		}
		return &file{name: path}, text, err
	}
	if text, err = Builtin(name); err != nil && strings.ContainsAny(name, `./\`) {
		err = fmt.Errorf("%s is not a file; `badday init` writes a scenario, and `badday scenarios` lists the built-in ones", path)
	}
	return &file{name: name, builtIn: true}, text, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func readText(path string, limit int) (string, error) {
	source, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; files are named relative to the scenario", path)
	} else if err != nil {
		return "", err
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(encoding.UTF8Validator)), int64(limit)+1))
	switch readable, _, binary := bytes.Cut(text, []byte{0}); {
	case binary || errors.Is(err, encoding.ErrInvalidUTF8):
		return "", fmt.Errorf("%s:%d: this is not UTF-8, nor UTF-16 with a byte order mark; save the file as UTF-8", path, 1+bytes.Count(readable, []byte("\n")))
	case len(text) > limit:
		return "", fmt.Errorf("%s is over the limit of %d MiB; shorten it", path, limit>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}
