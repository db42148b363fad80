name: Evidence Ladder
description: A merge gate that fails when a system's laws lack their tests
branding:
  icon: check-square
  color: green

inputs:
  manifest:
    description: The manifest's path. By default laws.yaml or laws.yml, here or under .github/.
  junit:
    description: JUnit XML reports, one [LEVEL=]GLOB a line. By default those that the manifest lists.
  coverage:
    description: Coverage reports, one glob a line. By default those that the manifest lists.
  artifacts:
    description: >-
      The folder into which the test jobs' artifacts were downloaded.
      The reports and the proofs are taken from there.
  tests-result:
    description: >-
      The results of the test jobs, separated by spaces. The check fails unless each one is success.
  working-directory:
    description: The project's root. Every other path is relative to it.
    default: .
  token:
    description: Used to post the comment and the status, fetch the base, and store the baseline.
    default: ${{ github.token }}
  name:
    description: >-
      Set this if a repository uses the action more than once.
      Each name has its own comment, report and baseline.
  comment:
    description: "When to comment on the pull request: always, failure or off."
    default: always
  status:
    description: The name of a commit status to set. By default none is set.
  base:
    description: >-
      The branch or commit to compare the change with. By default the pull request's base.
      With none, the rules about a change are skipped.
  baseline:
    description: >-
      A file with the verdict on the base. With auto, each run on a branch stores its verdict
      in the repository, and pull requests read it from there.
  only-new:
    description: >-
      With true, a gap that the base already had is only a warning, unless the change touches its law.
    default: "false"
  affected:
    description: >-
      Set this to true if only the affected tests were run. A law that the change does not touch,
      and whose tests did not run, then keeps its result from the baseline.
    default: "false"
  accept-weakening:
    description: >-
      With true, a change that weakens a law or its tests is a warning and not an error.
      Use it if you have an approval system of your own. Otherwise, use amendments.
    default: "false"
  publish:
    description: A verdict file from another run. The action posts it, and checks nothing itself.
  fail:
    description: >-
      With false, a failing verdict does not fail the step.
      The step still fails if no verdict can be reached.
    default: "true"
  html:
    description: Where to write the HTML report.
  sarif:
    description: Where to write the findings as SARIF, for code scanning.
  badge:
    description: Where to write the SVG badge.

outputs:
  verdict:
    description: "The result: pass, fail or error."
  gaps:
    description: How many pieces of required evidence are missing or failing.
  report:
    description: The path of the verdict as JSON, relative to the workspace.

runs:
  using: docker
  image: Dockerfile
  # As the Dockerfile's ENTRYPOINT, which runners on Kubernetes do not read.
  entrypoint: /usr/local/bin/python
  args: [-I, -m, evidence_ladder, action]
