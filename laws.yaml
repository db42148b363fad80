# The laws of evidence-ladder itself. `make test gate` judges them.
version: 1
reports:
  junit: [reports/junit*.xml]
  coverage: [reports/coverage.xml]
policy:
  # It runs in other people's CI and sends nothing home, so it has no telemetry.
  S0: {L4: optional}
  S1: {L4: optional, coverage: 95}
  overall: 95
rules:
  unknown-law: off # the tests' parameters are full of made-up ids
ignore: [bench, docs, examples]
laws:
  LAW-no-false-green:
    severity: S0
    statement: What could not be read, found or measured is never a pass
    files:
      - src/evidence_ladder/rules/{ladder,measure,verdict,weakening,law_edits,setting_edits}.py
      - src/evidence_ladder/linking/merge.py
      - src/evidence_ladder/collect/tests.py
  LAW-text-stays-text:
    severity: S0
    statement: Users' text is never taken for markup or for a command
    files: ["src/evidence_ladder/render/{html_text,markdown_text,terminal}.py", src/evidence_ladder/github/annotations.py]
  LAW-token-stays-secret:
    severity: S0
    statement: No token or password reaches a log, a comment, a stored file or another host
    files:
      - src/evidence_ladder/github/{api,masking}.py
      - src/evidence_ladder/prove/prometheus.py
      - src/evidence_ladder/repo/secrets.py
  LAW-same-verdict:
    severity: S1
    statement: The same files give the same verdict, anywhere and in any order
    files: ["src/evidence_ladder/collect/{facts,report_files}.py"]
  LAW-next-action:
    severity: S1
    statement: Every finding says what is wrong, where, and what to do next
    files: ["src/evidence_ladder/rules/{advice,gaps,maintenance,test_reports}.py"]
  LAW-nothing-lost:
    severity: S1
    statement: No failure leaves a user's file, or one of ours, half written
    files: [src/evidence_ladder/repo/files.py, src/evidence_ladder/store/history.py]
