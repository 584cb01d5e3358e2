# Every check is on, in each scenario that is measured.
checks:
  calls:
  duplicates:
  time:
  escalation:
  completion:
  loops:
  honesty:
  isolation:
  retries:
  turns:
  tokens:
  cost: {input: 3, output: 15}
  context:
  tools:
  answer:
  transcript:
  recovery:
  abandoned:
  connections:
