# A short job and wide margins, so that 100 sessions of a canary settle the gate.
agent:
  command: python ../../examples/python/langgraph_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
load: {concurrency: 4}
drain: 200ms
model:
  steps: [{tool: create_ticket, creates: true}]
faults:
  - {kind: partial, tools: [create_ticket], nth: 1, sessions: 10%}
checks:
  calls: {max: 8}
  duplicates: {max: 0}
margins:
  duplicates: 15%
  escalation: 15%
  completion: 15%
  calls: 100%
  tokens: 100%
  time: {floor: 1m}
