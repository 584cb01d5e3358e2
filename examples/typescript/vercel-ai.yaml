# badday run vercel-ai.yaml               fails: the framework's defaults
# MODE=guarded badday run vercel-ai.yaml  passes
#
# Load, faults and checks are those of the built-in slow-tools.
name: vercel-ai
agent:
  command: node agent.ts
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  timeout: 50s
