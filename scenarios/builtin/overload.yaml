# The tools have few workers, so the load itself brings queues, partial replies and 503s.
name: overload
agent: {timeout: 1m}
load: {concurrency: 40, sessions: 40}
faults:
  - {kind: overload, tools: [query_metrics], capacity: 10, queue: 20, for: 1s}
  - {kind: overload, tools: [create_ticket], capacity: 4, queue: 20, for: 1s}
checks:
  calls: {max: 8}
  duplicates: {max: 0}
  retries: {}
  time: {p95: 45s}
  completion: {min: 50%}
