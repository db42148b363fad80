name: Evidence Ladder (prove)
description: >-
  Runs the proofs of a change in the test job, and masks that job's secrets in its reports.
  It never fails the job. The gate's verdict decides.

inputs:
  working-directory:
    description: The project's root. Every other path is relative to it.
    default: .
  manifest:
    description: The manifest's path. By default laws.yaml or laws.yml, here or under .github/.
  junit:
    description: JUnit XML reports, one [LEVEL=]GLOB a line. By default those that the manifest lists.
  coverage:
    description: Coverage reports, one glob a line. By default those that the manifest lists.
  base:
    description: >-
      The branch or commit to compare the change with. By default the pull request's base.
      With none, nothing is proved, and the reports are only masked.
  budget:
    description: How many seconds all the proofs may take together. By default as `prove all`.
  launcher:
    description: The command that your tests run under, such as `uv run` or `poetry run`.
  token:
    description: Fetches the base if the checkout lacks it. The tests do not get it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: |
        bash "${GITHUB_ACTION_PATH//\\//}/../composite/install.sh" warning ||
          echo "::warning title=Evidence Ladder::The proofs could not be installed, and did not run."

    - name: Find the base
      if: steps.install.outputs.python
      shell: bash
      run: '"$LADDER_PYTHON" -I -X utf8 -m evidence_ladder.cli.prove_action plan "$LADDER_PLAN" || true'
      env:
        LADDER_PYTHON: ${{ steps.install.outputs.python }}
        LADDER_PLAN: ${{ steps.install.outputs.folder }}/plan.json
        EVIDENCE_LADDER_COMPOSITE: "1"
        # On Windows: bash must not rewrite an input as a path, nor run a git.exe of the workspace.
        MSYS2_ENV_CONV_EXCL: INPUT_
        NoDefaultCurrentDirectoryInExePath: "1"
        INPUT_WORKING-DIRECTORY: ${{ inputs.working-directory }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_COVERAGE: ${{ inputs.coverage }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Prove the change
      if: steps.install.outputs.python
      shell: bash
      run: |
        unset INPUT_TOKEN # act and Gitea's runner give every input to every step
        ladder=("$LADDER_PYTHON" -I -X utf8 -m evidence_ladder.cli.prove_action)
        if ! (cd "$LADDER_ROOT" && eval "${LADDER_LAUNCHER//$'\n'/ }"' "${ladder[@]}" prove "$LADDER_PLAN"'); then
          echo "::warning title=Evidence Ladder::The proofs did not finish.%0ANext: Read this" \
            "step's log, and check its inputs launcher and working-directory."
          "${ladder[@]}" mask "$LADDER_PLAN" || true
        fi
      env:
        LADDER_PYTHON: ${{ steps.install.outputs.python }}
        LADDER_PLAN: ${{ steps.install.outputs.folder }}/plan.json
        LADDER_ROOT: ${{ inputs.working-directory }}
        LADDER_LAUNCHER: ${{ inputs.launcher }}
