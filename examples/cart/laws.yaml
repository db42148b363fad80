version: 1
reports:
  junit: [reports/junit.xml]
  coverage: [reports/lcov.info]
laws:
  LAW-total-non-negative:
    severity: S0
    statement: A cart's total is never below zero
    files: ["src/**", "!src/telemetry.ts"]
    telemetry: law.total.non_negative.violated_total
suites:
  web: {runner: vitest, paths: [test], safe: true}
