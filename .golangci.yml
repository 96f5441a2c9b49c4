version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # People review generated code, so it meets the same standard.
    generated: disable
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
  exclusions:
    generated: disable

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
