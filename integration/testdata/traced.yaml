# slow-tools without the waiting, for the example that AGENT names.
agent:
  command: python ../../examples/python/${AGENT}_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
load: {concurrency: 8, sessions: 20}
drain: 200ms
goal: {tool: create_ticket}
faults:
  - {kind: partial, tools: [query_metrics, create_ticket], chance: 30%}
  - {kind: error, tools: [create_ticket], status: 503, sessions: 10%}
