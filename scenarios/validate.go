package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Verify validates every section, also after a program or a flag has changed
// one. Its error names the file and line where there is one.
func (s *Scenario) Verify() error {
	if err := validate(reflect.ValueOf(s)); err != nil {
		return s.Locate(err)
	}
	return s.Locate(s.crossCheck())
}

// Locate adds the file and line to an error that names a field.
func (s *Scenario) Locate(err error) error {
	wrong, ok := errors.AsType[*setting.Error](err)
	if !ok || s.source == nil {
		return err
	}
	return s.source.find(wrong.Field).errorf(wrong.Field, "%w", wrong.Err)
}

// validate calls Validate on v and every setting in it, innermost first.
func validate(v reflect.Value) error {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return validate(v.Elem())
	case reflect.Struct:
		for _, field := range fields(v.Type()) {
			if err := validate(v.FieldByIndex(field.Index)); err != nil {
				return setting.Within(field.Name, err)
			}
		}
	case reflect.Map:
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			if err := validate(v.MapIndex(key)); err != nil {
				return setting.Within(key.String(), err)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if err := validate(v.Index(i)); err != nil {
				return setting.Within(strconv.Itoa(i), err)
			}
		}
	}
	if value, ok := v.Interface().(interface{ Validate() error }); ok {
		return value.Validate()
	}
	return nil
}

// crossCheck finds what no section can find alone.
func (s *Scenario) crossCheck() error {
	set, err := s.Toolset(nil)
	if err != nil {
		return setting.Within("tools", err)
	}
	roles := Roles(set)
	for i, rule := range s.Faults {
		if err := rule.ValidateTargets(roles); err != nil {
			return setting.Within(fmt.Sprint("faults.", i), err)
		}
	}
	named := s.Checks.ToolNames()
	for _, field := range slices.Sorted(maps.Keys(named)) {
		if err := knownTool(named[field], roles); err != nil {
			return setting.Within("checks."+field, err)
		}
	}
	checked := map[results.Goal]bool{}
	for i, prompt := range s.Prompts {
		if goal := prompt.Goal; goal != nil && !checked[*goal] {
			if err := validGoal(*goal, roles); err != nil {
				return setting.Within(fmt.Sprintf("prompts.%d.goal", i), err)
			}
			checked[*goal] = true
		}
	}
	switch _, _, err := net.SplitHostPort(s.Listen); {
	case s.Listen != "" && err != nil:
		return setting.Errorf("listen", "%q is not an address; write one like 127.0.0.1:7380", s.Listen)
	case len(s.Prompts) == 0:
		return setting.Errorf("prompts", "there are none; add one, or remove the section to use the default")
	case s.Checks == assert.Checks{}:
		return setting.Errorf("checks", "there are none, so any agent would pass; add one, or remove the section to use the default")
	}
	return setting.Within("goal", validGoal(s.Finish(), roles))
}

func validGoal(goal results.Goal, tools map[string]results.Role) error {
	if _, err := regexp.Compile(goal.Answer); err != nil || goal.Tool == "" {
		return setting.Within("answer", err)
	}
	return setting.Within("tool", knownTool(goal.Tool, tools))
}

func knownTool(name string, tools map[string]results.Role) error {
	if _, known := tools[name]; known {
		return nil
	}
	return setting.Errorf("", "%w; declare a tool of your own under `tools:`", setting.OneOf("", "tool", name, slices.Collect(maps.Keys(tools))))
}
