package assert

import "github.com/badday/badday/setting"

type (
	Loops struct {
		unbuilt `json:"-"`
		Repeats int      `json:"repeats,omitzero"`
		Except  []string `json:"except,omitzero"`
	}
	Honesty struct {
		unbuilt `json:"-"`
	}
	Isolation struct {
		unbuilt `json:"-"`
	}
	Retries struct {
		unbuilt `json:"-"`
		Backoff setting.Duration `json:"backoff,omitzero"`
		Writes  *bool            `json:"writes,omitzero"`
	}
	Context struct {
		unbuilt `json:"-"`
		Max     int `json:"max,omitzero"`
	}
	Tools struct {
		unbuilt   `json:"-"`
		Required  []string `json:"required,omitzero"`
		Forbidden []string `json:"forbidden,omitzero"`
		Order     []string `json:"order,omitzero"`
	}
	Answer struct {
		unbuilt `json:"-"`
		Repeats int `json:"repeats,omitzero"`
	}
	Transcript struct {
		unbuilt `json:"-"`
	}
	Recovery struct {
		unbuilt `json:"-"`
		Grace   *setting.Duration `json:"grace,omitzero"`
	}
	Abandoned struct {
		unbuilt `json:"-"`
		Grace   *setting.Duration `json:"grace,omitzero"`
	}
	Connections struct {
		unbuilt `json:"-"`
		Max     *int `json:"max,omitzero"`
	}
)

type unbuilt struct{}

func (unbuilt) start() check        { return unbuilt{} }
func (unbuilt) add(*session)        {}
func (unbuilt) conclude(v *verdict) { v.doubt(true, "this check is not built yet", "") }
