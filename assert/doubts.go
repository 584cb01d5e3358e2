package assert

import (
	"fmt"

	"github.com/badday/badday/results"
)

// The doubts and excuses that several checks share.
const (
	noTool     = "no tool was called"
	fixTrouble = "Lower the load or give badday more room, and run again."
	fixCrash   = "This is a bug in badday. Please report it with the run's folder."
)

// excuseTrouble is for checks that a failing harness, or a wrong agent.protocol, can make an agent fail.
func (v *verdict) excuseTrouble() {
	v.excuse(v.misunderstood(), "no answer could be read", fixMisfit)
	v.excuse(len(v.Troubles) > 0, "badday's own trouble could be the cause", fixTrouble)
}

func (v *verdict) needsTools() { v.doubt(v.unwired(), noTool, v.fixUnwired()) }

// excuseUnwired excuses a failure that may only mean that the agent's tools are elsewhere.
func (v *verdict) excuseUnwired(when bool) { v.excuse(when && v.unwired(), noTool, v.fixUnwired()) }

// needsAnswers leaves the check out where badday only served the tools.
func (v *verdict) needsAnswers() { v.omitted = v.Origin == results.Served }

// needsRun is for checks whose evidence no production log holds.
func (v *verdict) needsRun(what string) bool {
	v.doubt(v.imported(), "a log does not show "+what, "Judge this on a run: badday replay makes one from the log.")
	return !v.imported()
}

func fixField(field string) string {
	return "Export the " + field + " field too, or map your own name for it under log:."
}

// lacks names the field that some of a log's sessions or calls do not have.
func (v *verdict) lacks(n int, what, field string) {
	v.doubt(n > 0, fmt.Sprintf("the log has no %s for %s", field, count(n, what)), fixField(field))
}

// doubtUnseen is for a verdict that hangs on sessions whose end was not seen.
func (v *verdict) doubtUnseen(n int) {
	if v.imported() {
		v.lacks(n, "session", "answer")
	} else {
		v.doubt(n > 0, "the end of "+count(n, "session")+" was not seen", "Let the run finish.")
	}
}

// excuseTextless is for failures that an answer's words could clear.
func (v *verdict) excuseTextless(when bool) {
	v.excuse(when && v.textless(), "the log has no answer text", fixField("answer"))
}

func (v *verdict) doubtLag(n int) {
	v.doubt(n > 0, "badday's own lag could have decided "+count(n, "session"), fixTrouble)
}

func (v *verdict) doubtUnknown(n int) {
	v.doubt(n > 0, count(n, "session")+" made a write of unknown outcome", fixField("result"))
}
