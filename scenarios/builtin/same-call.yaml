# The model asks for the same thing 11 times, though it has the answer.
name: same-call
load: {concurrency: 10, sessions: 20}
drain: 1s
faults:
  - {kind: repeat, nth: 2..11}
checks:
  loops: {}
  calls: {max: 8}
  # A guard that all users share stops the loop, and everyone after the first.
  tools: {required: [query_metrics]}
  completion: {min: 100%}
