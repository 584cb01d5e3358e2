version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports go one way: results <- exchange <- mocktools, inject, assert
    # (never each other) <- scenarios <- harness <- cmd. guard imports none.
    depguard:
      rules:
        base:
          files: ["**/results/*.go", "**/setting/*.go", "**/exchange/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/badday/badday/results, github.com/badday/badday/internal/limits, github.com/badday/badday/internal/loose]
          deny: [{pkg: github.com/badday/badday, desc: the base imports nothing above it}]
        parts:
          files: ["**/mocktools/*.go", "**/inject/*.go", "**/assert/*.go", "**/internal/model/*.go", "**/internal/protocol/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/badday/badday/mocktools, desc: the parts never import each other}
            - {pkg: github.com/badday/badday/inject, desc: the parts never import each other}
            - {pkg: github.com/badday/badday/assert, desc: the parts never import each other}
            - {pkg: github.com/badday/badday/scenarios, desc: scenarios stands above the parts}
            - {pkg: github.com/badday/badday/harness, desc: harness stands above the parts}
        scenarios:
          files: ["**/scenarios/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/badday/badday/harness, desc: harness stands above scenarios}]
        agents:
          files: ["**/guard/*.go", "**/internal/agents/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/badday/badday/guard]
          deny: [{pkg: github.com/badday/badday, desc: an agent gets no shortcut into the harness}]
formatters:
  enable: [gofmt]
