- id: evidence-ladder
  name: evidence-ladder
  description: Refuse a commit whose laws lack their evidence, or whose reports are older than its code.
  entry: evidence-ladder check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
