# Ten passes of the loop, to show a tool list that grows or a card streamed on each.
name: growing-state
load: {concurrency: 5, sessions: 10}
drain: 1s
faults:
  - {kind: repeat, nth: 2..7}
checks:
  context: {}
  answer: {}
  completion: {min: 100%}
