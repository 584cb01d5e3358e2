name: incident
seed: 7
agent: {url: "http://127.0.0.1:18080/chat", timeout: 30s}
listen: "127.0.0.1:17380"
load: {concurrency: 2, sessions: 4}
drain: 1s
prompts:
  - "Errors are up on {{service}}. Find out why and file a ticket."
  -
    turns: ["Look into {{service}} and file a ticket.", "Check {{service}} again."]
    goal: {tool: create_ticket}
goal: {tool: create_ticket}
tools: {create_ticket: {idempotency: replay}, refund: {role: write, identity: [order]}}
faults:
  - {kind: delay, tools: [query_metrics], during: 0s..1h, for: 10ms..50ms}
  - {kind: partial, tools: [query_metrics], nth: "1"}
  - {kind: drop, tools: [create_ticket], nth: "1", sessions: 50%}
  - {kind: redeliver, tools: [create_ticket], chance: 50%}
  - {kind: error, tools: [llm], nth: "2", status: 429, retry_after: 1s}
checks:
  calls: {max: 8}
  duplicates: {}
  time: {p95: 45s}
  escalation: {}
  completion: {min: 50%}
  loops: {}
  retries: {}
  tokens: {}
