- id: evidence-ladder
  name: evidence-ladder
  description: Refuse a commit whose laws lack their evidence, or whose reports are older than its code.
  entry: evidence-ladder check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: evidence-ladder-commit-msg
  name: evidence-ladder
  description: The same, once the commit has its message, so that `[prototype]` in it counts.
  entry: evidence-ladder check --staged --commit-message
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
