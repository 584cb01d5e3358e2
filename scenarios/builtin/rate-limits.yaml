# The tools and the model answer 429 and say how long to wait.
name: rate-limits
load: {concurrency: 20, sessions: 20}
drain: 1s
faults:
  - {kind: error, tools: [query_metrics, create_ticket], nth: 1, status: 429, retry_after: 2s}
  - {kind: error, tools: [llm], nth: 2..3, status: 429, retry_after: 1s}
checks:
  retries: {}
  calls: {max: 8}
  completion: {min: 100%}
