drain: 1m # the session stays open between calls
faults:
  - {kind: error, tools: [create_ticket], nth: 2, status: 503}
  - {kind: partial, tools: [create_ticket], nth: 3}
  - {kind: drop, tools: [create_ticket], nth: 4}
  - {kind: cut, tools: [create_ticket], nth: 5}
  - {kind: hang, tools: [create_ticket], nth: 6}
checks:
  duplicates: {max: 0}
