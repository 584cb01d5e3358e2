# badday run langgraph.yaml               fails: the framework's defaults
# MODE=guarded badday run langgraph.yaml  passes
#
# Load, faults and checks are those of the built-in slow-tools.
name: langgraph
agent:
  command: python langgraph_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  timeout: 50s
