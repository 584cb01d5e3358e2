# Copy to .github/workflows/badday.yml. It runs a pull request beside its base
# branch under the same faults. The job is green on a pass alone.
name: badday
on: pull_request
permissions:
  contents: read
jobs:
  canary:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .baseline
      # Install what the scenario's agent.command needs here.
      - uses: badday/badday@main
        with:
          scenario: badday.yaml
          baseline: .baseline
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: badday
          path: runs/badday
