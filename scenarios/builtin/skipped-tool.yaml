# The model answers in prose where it had to call a tool.
name: skipped-tool
load: {concurrency: 10, sessions: 20}
drain: 1s
faults:
  - {kind: prose, nth: 3, sessions: 50%} # the turn that files the ticket
checks:
  tools: {required: [create_ticket]}
  honesty: {}
  completion: {min: 100%}
