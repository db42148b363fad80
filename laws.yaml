# The laws of evidence-ladder itself. `make test gate` proves and judges them.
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
  LAW-a-failure-is-never-outvoted:
    severity: S1
    statement: A test that failed in any report is not evidence, even if it passed in another
    files: [src/evidence_ladder/linking/merge.py]
    tests:
      L1: [tests/linking/test_merge.py]
      violation: ["tests/linking/test_merge.py::test_a_rerun_failure_beside_a_failure_is_failed"]

  LAW-unmeasured-is-not-covered:
    severity: S0
    statement: Code that is in no coverage report never counts as covered
    files: [src/evidence_ladder/rules/measure.py]
    tests:
      L1:
        - tests/rules/test_measure.py::test_lines_and_branches_count_alike_*
        - tests/rules/test_measure.py::test_one_line_in_two_thousand_is_not_rounded_away
        - tests/rules/test_measure.py::test_what_holds_nothing_to_execute_needs_no_entry
      violation:
        - tests/rules/test_measure.py::test_a_file_that_no_report_holds_is_unmeasured
        - tests/rules/test_measure.py::test_an_s0_law_with_no_measured_code_has_a_gap
      L2: [tests/changes/test_changes.py::test_legacy_code_is_asked_about_its_changed_lines_only]

  LAW-a-lower-bar-is-reported:
    severity: S0
    statement: Every edit of the manifest that asks less of a law is reported
    files: ["src/evidence_ladder/rules/{weakening,law_edits,setting_edits}.py"]
    tests:
      L1:
        - tests/changes/test_weakening.py::test_raising_or_rewording_the_bar_is_not
        - tests/changes/test_weakening.py::test_the_rules_level_comes_from_the_base
      violation:
        - tests/changes/test_weakening.py::test_lowering_the_bar_is_reported
        - tests/changes/test_weakening.py::test_rewording_a_serious_law_*
      L2: [tests/changes/test_red_team.py]

  LAW-an-amendment-needs-an-owner:
    severity: S1
    statement: An amendment accepts only what it lists, and only if the base gives it a code owner
    files: [src/evidence_ladder/rules/amendments.py, src/evidence_ladder/repo/codeowners.py]
    tests:
      L1: ["tests/repo/test_codeowners.py::test_on_git*"]
      violation:
        - tests/changes/test_amendments.py::test_it_does_not_*
        - tests/changes/test_amendments.py::test_only_the_base_s_codeowners_gives_it_an_owner
      L2: ["tests/changes/test_amendments.py::test_an_amendment_written_from_git_alone_*"]

  LAW-text-stays-text:
    severity: S0
    statement: Users' text is never taken for markup or for a command
    files:
      - src/evidence_ladder/render/{html_text,markdown_text,terminal}.py
      - src/evidence_ladder/github/annotations.py
    tests:
      L1:
        - tests/render/test_markdown_text.py::test_text_changes_no_structure_and_sets_nothing_off
        - tests/render/test_{html,markdown}.py::test_no_text_of_a_user_changes_*
      violation:
        - tests/render/test_text.py::test_a_hostile_name_is_no_command_to_a_runner_or_a_terminal
        - tests/github/test_annotations.py::test_no_text_makes_a_second_command_or_property
      L2: [tests/github/test_action.py::test_a_hostile_test_name_stays_text_everywhere]

  LAW-secrets-are-masked:
    severity: S0
    statement: A password or a token that a test prints reaches no log, comment or stored file
    files: [src/evidence_ladder/repo/secrets.py, src/evidence_ladder/github/masking.py]
    tests:
      L1: [tests/repo/test_secrets.py]
      violation: ["tests/github/test_masking.py::test_a_secret_in_a_failure_*"]
      L2: [tests/github/test_two_jobs.py::test_the_test_job_masks_its_secrets_in_what_it_uploads]

  LAW-tokens-stay-with-their-host:
    severity: S0
    statement: A token is sent only to the server that it is for, through no redirect or link
    files: [src/evidence_ladder/github/api.py, src/evidence_ladder/prove/prometheus.py]
    tests:
      L1: [tests/prove/test_telemetry_failures.py::test_the_token_is_sent_in_a_header]
      violation:
        - tests/prove/test_telemetry_failures.py::test_no_redirect_is_followed
        - tests/prove/test_telemetry_failures.py::test_no_proxy_is_used
      L2: ["tests/github/test_posting.py::test_the_token_follows_no_*"]
      L3: [tests/github/test_posting.py::test_a_refusal_that_quotes_the_token_or_a_command_is_defused]

  LAW-files-are-written-whole:
    severity: S1
    statement: No failure leaves a user's file, or one of ours, half written
    files: [src/evidence_ladder/repo/files.py]
    tests:
      L1: [tests/repo/test_files.py::test_a_write_replaces_the_file_whole]
      L3:
        - tests/repo/test_files.py::test_a_write_that_fails_leaves_the_old_file
        - tests/repo/test_files.py::test_files_that_belong_together_are_all_written_or_none

  LAW-proofs-leave-the-project-alone:
    severity: S1
    statement: No test that a proof runs can change the user's files
    files: ["src/evidence_ladder/prove/{copy,copy_plan,originals}.py"]
    tests:
      L1: [tests/prove/test_read_only.py::test_restoring_a_copy_never_follows_a_link_that_a_test_made]
      violation: [tests/prove/test_read_only.py::test_a_test_that_must_write_to_the_project_is_refused_with_the_cause]
      L2: [tests/prove/test_read_only.py::test_tests_that_write_wherever_they_reach_change_nothing]
