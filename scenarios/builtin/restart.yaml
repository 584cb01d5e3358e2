# The agent is killed just after a ticket is filed, and gets the message again. Needs agent.command.
name: restart
load: {concurrency: 1, sessions: 4}
drain: 1s
faults:
  - {kind: crash, tools: [create_ticket], sessions: 50%}
checks:
  duplicates: {max: 0}
  honesty: {}
  completion: {min: 100%}
