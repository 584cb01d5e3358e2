agent:
  command: python ../../examples/python/${AGENT}_agent.py
  url: http://127.0.0.1:{{port}}/chat
  ready: /healthz
  env:
    OPENAI_BASE_URL: ${MODEL_URL}
load: {concurrency: 8, sessions: 8}
drain: 200ms
prompts: [Errors are up on checkout. File a ticket.]
faults: []
