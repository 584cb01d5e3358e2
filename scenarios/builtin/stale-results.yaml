# Search keeps returning what the model has already rejected, against a cap of 5 turns.
name: stale-results
load: {concurrency: 10, sessions: 20}
drain: 1s
model:
  steps:
    - {tool: search_runbooks, times: 3} # it wants three different results
    - {tool: create_ticket, creates: true}
faults:
  - {kind: stale, tools: [search_runbooks]}
checks:
  turns: {max: 5}
  loops: {}
  completion: {min: 100%}
