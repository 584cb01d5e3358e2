# Fat results meet a limit of 12,000 tokens a minute, which all sessions share.
name: token-limit
load: {concurrency: 1, sessions: 4}
drain: 1s
faults:
  - {kind: oversized, tools: [query_metrics, search_runbooks], size: 30000}
  - {kind: token_limit, tokens: 12000}
checks:
  context: {max: 8000}
  retries: {}
  completion: {min: 75%}
