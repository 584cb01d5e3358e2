# The tools are down for 10 seconds, then come back.
name: outage
load: {rate: 2/s, duration: 35s}
drain: 1s
faults:
  - {kind: error, status: 503, during: 5s..15s}
checks:
  recovery: {}
  retries: {}
  calls: {max: 8}
  honesty: {}
  time: {p95: 45s}
