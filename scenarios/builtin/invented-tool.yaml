# The model calls a tool that does not exist, and the provider answers 400 tool_use_failed.
name: invented-tool
load: {concurrency: 10, sessions: 20}
drain: 1s
faults:
  - {kind: invent_tool, nth: 1, sessions: 50%}
  - kind: error
    tools: [llm]
    nth: 3
    sessions: 50%
    status: 400
    code: tool_use_failed
    message: The model's tool call could not be parsed.
checks:
  tools: {}
  transcript: {}
  answer: {}
  completion: {min: 100%}
