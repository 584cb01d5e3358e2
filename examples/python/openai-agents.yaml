# badday run openai-agents.yaml               fails: the framework's defaults
# MODE=guarded badday run openai-agents.yaml  passes
#
# Load, faults and checks are those of the built-in slow-tools.
name: openai-agents
agent:
  command: python openai_agents_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  timeout: 1m
