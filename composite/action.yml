name: Evidence Ladder (composite)
description: The same merge gate without Docker, for macOS, Windows and Kubernetes runners

inputs:
  manifest:
    description: The manifest. By default laws.yaml or laws.yml, here or under .github/.
  junit:
    description: JUnit XML reports, one [LEVEL=]GLOB a line. They replace the manifest's.
  coverage:
    description: Coverage reports, one glob a line. They replace the manifest's.
  working-directory:
    description: The project's root. Every other path is relative to it.
    default: .
  token:
    description: Posts the comment and the status, fetches the base, and stores the baseline.
    default: ${{ github.token }}
  name:
    description: Keeps several uses of this action apart. Each name has its own comment and report.
  comment:
    description: When to comment on the pull request. One of always, failure and off.
    default: always
  status:
    description: The name of a commit status to set. By default none is set.
  base:
    description: The ref to judge the change against. By default the pull request's; none opts out.
  baseline:
    description: The base's verdict as a file, or auto to store one on each push and find it again.
  only-new:
    description: With true, a gap that the baseline has too is a warning, unless its law is touched.
    default: "false"
  affected:
    description: With true, an untouched law of which no test ran keeps the baseline's evidence.
    default: "false"
  accept-weakening:
    description: With true, a change that weakens the gate is a warning and not an error.
    default: "false"
  publish:
    description: A verdict file from another run. It is posted, and nothing is judged.
  fail:
    description: With false, a failing verdict does not fail the step. An error always does.
    default: "true"
  html:
    description: Where to write the HTML report.
  sarif:
    description: Where to write the findings as SARIF, for code scanning.
  badge:
    description: Where to write the SVG badge.

outputs:
  verdict:
    description: One of pass, fail and error.
    value: ${{ steps.judge.outputs.verdict }}
  gaps:
    description: How many pieces of required evidence are unmet.
    value: ${{ steps.judge.outputs.gaps }}
  report:
    description: The path of the verdict as JSON, relative to the workspace.
    value: ${{ steps.judge.outputs.report }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: bash "${GITHUB_ACTION_PATH//\\//}/install.sh"
    - id: judge
      shell: bash
      run: exec "$LADDER_PYTHON" -I -m evidence_ladder action
      env:
        LADDER_PYTHON: ${{ steps.install.outputs.python }}
        # On Windows: bash is to rewrite no input as a path, and no git.exe of the workspace to run.
        MSYS2_ENV_CONV_EXCL: INPUT_
        NoDefaultCurrentDirectoryInExePath: "1"
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_COVERAGE: ${{ inputs.coverage }}
        INPUT_WORKING-DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_STATUS: ${{ inputs.status }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ONLY-NEW: ${{ inputs.only-new }}
        INPUT_AFFECTED: ${{ inputs.affected }}
        INPUT_ACCEPT-WEAKENING: ${{ inputs.accept-weakening }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_FAIL: ${{ inputs.fail }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_BADGE: ${{ inputs.badge }}
