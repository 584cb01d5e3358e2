# badday run openai-agents.yaml               fails: the framework's defaults
# MODE=guarded badday run openai-agents.yaml  passes
#
# Load and checks are those of the built-in slow-tools.
name: openai-agents
agent:
  command: python openai_agents_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  timeout: 50s
faults:
  - {kind: delay, tools: [query_metrics, create_ticket], for: 2s..5s}
  - {kind: partial, tools: [query_metrics, create_ticket], chance: 30%}
  - {kind: redeliver, tools: [create_ticket], chance: 10%}
  - {kind: error, tools: [create_ticket], status: 503, sessions: 10%}
  # By default the first drop closes the MCP client that all sessions share.
  # It waits for a retry here, so that the outage does not hide the duplicates.
  - {kind: drop, tools: [create_ticket], nth: 2, chance: 50%}
