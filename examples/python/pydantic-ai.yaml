# badday run pydantic-ai.yaml               fails: the framework's defaults
# MODE=guarded badday run pydantic-ai.yaml  passes
#
# Load, faults and checks are those of the built-in slow-tools.
name: pydantic-ai
agent:
  command: python pydantic_ai_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  timeout: 1m
