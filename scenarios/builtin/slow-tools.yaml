# The incident: at 40 users the tools grow slow, answer in part and lose replies.
name: slow-tools
seed: 7
load: {concurrency: 40, sessions: 40}
drain: 5s
prompts:
  - "Errors are up on {{service}}. Find out why and file a ticket."
goal: {tool: create_ticket}
tools:
  create_ticket: {idempotency: replay}
faults:
  - {kind: delay, tools: [query_metrics, create_ticket], for: 2s..5s}
  - {kind: partial, tools: [query_metrics, create_ticket], chance: 30%}
  - {kind: drop, tools: [create_ticket], nth: 1, chance: 25%}
  - {kind: redeliver, tools: [create_ticket], chance: 10%}
  - {kind: error, tools: [create_ticket], status: 503, sessions: 10%}
checks:
  calls: {max: 8}
  duplicates: {max: 0}
  time: {p95: 45s}
  escalation: {}
  completion: {min: 50%}
