package logs

// A Span is what badday keeps of one span, whatever format and conventions it came in.
type Span struct {
	TraceID string `json:"trace"`
	SpanID  string `json:"id"`
	Parent  string `json:"parent,omitempty"`
	Remote  bool   `json:"remote,omitempty"` // the parent is in another process
	Start   int64  `json:"start,omitempty"`  // Unix nanoseconds
	End     int64  `json:"end,omitempty"`
	Kind    kind   `json:"kind,omitempty"`
	Name    string `json:"name,omitempty"` // of the tool; for a request, its method and address
	Session string `json:"session,omitempty"`
	Version string `json:"version,omitempty"`
	Error   string `json:"error,omitempty"`  // not empty if it failed
	Status  int    `json:"status,omitempty"` // as HTTP, where it has one

	CallID string `json:"call_id,omitempty"`
	Args   string `json:"args,omitempty"` // JSON, like Result
	Result string `json:"result,omitempty"`
	Key    string `json:"key,omitempty"`

	Prompt    string `json:"prompt,omitempty"`
	Answer    string `json:"answer,omitempty"`
	Escalated bool   `json:"escalated,omitempty"`

	Input     int64  `json:"input,omitempty"` // tokens
	Output    int64  `json:"output,omitempty"`
	Requested string `json:"requested,omitempty"` // tools that the model asks for, one a line
}

// A kind is what a span records. It is empty for plumbing.
type kind string

const (
	toolSpan    kind = "tool"
	modelSpan   kind = "model"
	agentSpan   kind = "agent"
	stepSpan    kind = "step"    // a chain or a graph's node
	requestSpan kind = "request" // of an HTTP client
)

// Root reports whether the span covers a whole turn, and so comes last: it has
// no parent, or it is an agent that another process called.
func (s Span) Root() bool { return s.Parent == "" || s.Remote && s.Kind == agentSpan }

// Size is about how many bytes of memory the span takes.
func (s Span) Size() int {
	size := 320
	for _, text := range s.texts() {
		size += len(*text)
	}
	return size
}

func (s *Span) texts() [15]*string {
	return [...]*string{&s.TraceID, &s.SpanID, &s.Parent, (*string)(&s.Kind), &s.Name, &s.Session, &s.Version, &s.Error,
		&s.CallID, &s.Args, &s.Result, &s.Key, &s.Prompt, &s.Answer, &s.Requested}
}
