"""What `init` tells the user: its guesses, and the steps that are left.

The first line of a message is a paragraph. Any further lines are commands or YAML, to be pasted.
"""

from collections.abc import Sequence

from evidence_ladder.init import steps
from evidence_ladder.init.drafts.laws import Draft
from evidence_ladder.init.first_manifest import GUESSED_SEVERITY
from evidence_ladder.init.joining.jobs import TestJob
from evidence_ladder.init.owners import NO_OWNER, OwnerLines
from evidence_ladder.init.survey import LawInSource, Reports, Survey
from evidence_ladder.init.workflow import WORKFLOW_PATH
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code, count, some
from evidence_ladder.runners import all_runners


def about_runners(found: Survey) -> str:
    runners = [
        f"{runner.title} in {code(suite.directory)}" if suite.directory else runner.title
        for runner, suite, _ in found.setups
    ]
    if runners:
        return f"The tests run with {some(runners, 8)}."
    *titles, last = sorted((runner.title for runner in all_runners()), key=str.lower)
    return f"No tests of {', '.join(titles)} or {last} were found."


def about_reports(found: Survey, reports: Reports, given: Reports) -> list[str]:
    if not reports.junit:
        return ["The reports will be those that `evidence-ladder run` writes."]
    guesses = []
    if not given.junit:
        patterns = [code(pattern) for pattern in reports.junit + reports.coverage]
        guesses.append(
            f"The reports {'are' if found.reports.junit else 'will be'} {some(patterns, 6)}."
        )
    if not reports.coverage:
        guesses.append("No coverage report was found. Without one, no S0 or S1 law can pass.")
    return guesses


def about_laws(found: Survey, drafts: Sequence[Draft]) -> list[str]:
    includes, guesses = found.includes, []
    if includes.ids:
        where = some([code(pattern) for pattern in includes.patterns])
        guesses.append(f"Included {count(len(includes.ids), 'law')} from {where}.")
    for error in includes.left_out:
        guesses.append(f"Left out, until it is fixed: {error.place}: {error.message} {error.next}")
    guesses += _about_mentions(found.mentions)
    if drafts:
        guesses.append(
            f"There is no law yet, so {count(len(drafts), 'draft')} went into the manifest. "
            "They are guessed from your tests, above all from those that expect a refusal."
        )
    elif not found.mentions and not includes.ids:
        guesses.append("No law was found, and no function with a test to draft one from.")
    return guesses


def _about_mentions(mentions: Sequence[LawInSource]) -> list[str]:
    guesses = []
    if named := [mention.id for mention in mentions if mention.is_spelled_out]:
        guesses.append(f"The sources name {some(named, 5)}.")
    if cut := [mention.id for mention in mentions if not mention.is_spelled_out]:
        guesses.append(f"The names of tests suggest {some(cut, 5)}. Check where each id ends.")
    if any(mention.severity is None for mention in mentions):
        guesses.append(f"Where no source gives a severity, it is {GUESSED_SEVERITY}.")
    return guesses


def review_the_laws(found: Survey, drafts: Sequence[Draft], path: str) -> str:
    if found.mentions or found.includes.ids:
        return f"In {code(path)}, check each law's `severity`, and name its `files`."
    if drafts:
        return (
            f"In {code(path)}, remove the `# ` before the drafts that you want to keep, and put "
            "each rule in its `statement`."
        )
    return add_a_law(path)


def add_a_law(path: str) -> str:
    return f"In {code(path)}, write a rule that this project must keep, under `laws`."


def about_unread_workflow(error: UnusableInput) -> str:
    first = error.findings[0]
    return f"A workflow could not be read, so it was not joined: {first.place}: {first.message}"


def about_new_workflow(found: Survey) -> list[str]:
    commands = [str(setup.recipe.test) for setup in found.setups]
    guess = "No workflow runs the tests on a pull request yet. The new one runs:"
    return ["\n".join([guess, *commands])] if commands else []


def finish_new_workflow(found: Survey) -> list[str]:
    todo = [name_the_actions_owner([WORKFLOW_PATH])]
    if not found.setups:
        todo.append("In the same file, fill in the step that runs the tests.")
    if found.folder:
        todo.append("Move that file to `.github/workflows/` at the top of the repository.")
    return todo


def about_joined_jobs(jobs: Sequence[TestJob], path: str) -> str:
    names = [code(name) for name in dict.fromkeys(job.name for job in jobs)]
    noun = "job" if len(names) == 1 else "jobs"
    return f"CI runs the tests in the {noun} {some(names, 6)} of {code(path)}."


def name_the_actions_owner(paths: Sequence[str]) -> str:
    files = " and ".join(map(code, paths))
    return f"In {files}, replace {steps.ACTION_OWNER} with the account that publishes this action."


def join_by_hand(
    path: str, doubt: str, needs: Sequence[str], found: Survey, project: steps.Project
) -> list[str]:
    """Give the steps that `init` would have added, for a workflow that it left alone."""
    reports = project.written if project.written.junit else project.stated
    wanted = some([code(pattern) for pattern in reports.junit + reports.coverage], 6)
    first = f"`init` did not change {code(path)}, because {doubt}. "
    first += "Change that, commit, and run `init` again; or do the next steps by hand. "
    first += f"Have its tests write {wanted or 'their reports'}"
    examples = [str(setup.recipe.test) for setup in found.setups]
    after_the_tests = [*steps.prove_step(project), *steps.upload_step(project, "tests")]
    return [
        "\n".join([f"{first}, as in:", *examples]) if examples else f"{first}.",
        "\n".join(
            [
                "Add these steps after the tests. Give the first the test step's `env`:",
                *after_the_tests,
            ]
        ),
        "\n".join(
            [
                "Add this job:" if needs else "Add this job, with your test job under `needs`:",
                *steps.gate_job(project, needs or ["tests"]),
            ]
        ),
        "Under `on`, add `merge_group`, and add `edited` to the `types` of `pull_request`.",
        name_the_actions_owner([path]),
    ]


def add_owners(path: str, missing: OwnerLines) -> str:
    step = f"Add these lines to {code(path)}, so that a change to a law needs its owner's review"
    if missing.problem:
        step += f". The file {missing.problem}, so the forge ignores it until you fix that"
    elif any(NO_OWNER in line for line in missing.lines):
        step += ". `evidence-ladder init --owner ORG/TEAM` does that for you"
    return "\n".join([f"{step}:", *missing.lines])


def protect_the_branch(branch: str, gate: str | None) -> str:
    check = f"require the check {code(gate)}, and " if gate else ""
    return (
        f"In the protection rules of {code(branch)}, {check}turn on "
        '"Require review from Code Owners" and "Dismiss stale pull request approvals".'
    )
