"""Making the runners of Go, Java, Rust, Ruby and PHP write reports."""

import posixpath
import re

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import Invocation
from evidence_ladder.init.joining.reporting.call import (
    Call,
    Reporting,
    as_pattern,
    from_recipe,
    quoted,
    with_flags,
)
from evidence_ladder.manifest.splices import YamlSplice
from evidence_ladder.runners import (
    maven,
    rspec,
)
from evidence_ladder.runners.runner import RecipeStep, text_of
from evidence_ladder.runners.scripts import flag_value

_INSTALL_GOTESTSUM = "GOTOOLCHAIN=auto go install gotest.tools/gotestsum@latest"


def for_go(call: Call) -> Reporting:
    invocation = call.invocation
    program, arguments = invocation.words[0], invocation.arguments
    if invocation.wrappers or "-json" in arguments or program.value.endswith("richgo"):
        return _again_with_gotestsum(call)
    junit = flag_value(arguments, "--junitfile")
    profile = flag_value(arguments, "-coverprofile", "--coverprofile")
    flags = [] if profile else [f"-coverprofile={call.reports}/coverage-go.out"]
    if not flag_value(arguments, "-coverpkg") and not profile:
        flags.append("-coverpkg=./...")
    junit_flag = "" if junit else f"--junitfile {call.reports}/junit-go.xml"
    install = f"mkdir -p {call.reports}"
    if program.value.endswith("gotestsum"):
        edits = _extend_gotestsum(invocation, junit_flag, flags)
    else:
        edits = _wrap_in_gotestsum(invocation, junit_flag, flags)
        install += f" && {_INSTALL_GOTESTSUM}"
    return Reporting(
        [as_pattern(junit or f"{call.reports}/junit-go.xml")],
        [as_pattern(profile or f"{call.reports}/coverage-go.out")],
        edits,
        install=[RecipeStep(invocation.folder, install)],
    )


def _extend_gotestsum(
    invocation: Invocation, junit_flag: str, flags: list[str]
) -> list[YamlSplice]:
    program = invocation.words[0]
    edits = [YamlSplice(program.end, program.end, f" {junit_flag}")] if junit_flag else []
    if not flags:
        return edits
    for word in invocation.words:
        if word.text == "--":
            return [*edits, YamlSplice(word.end, word.end, " ".join(["", *flags]))]
    return edits + with_flags(invocation, ["--", *flags, "./..."])


def _wrap_in_gotestsum(
    invocation: Invocation, junit_flag: str, flags: list[str]
) -> list[YamlSplice]:
    go, test = invocation.words[:2]
    return [
        YamlSplice(go.start, go.start, f"gotestsum {junit_flag} --raw-command -- "),
        YamlSplice(test.end, test.end, " ".join(["", "-json", *flags])),
    ]


def _again_with_gotestsum(call: Call) -> Reporting:
    """Run the tests again, since no variable makes a `go test` in a Makefile write reports."""
    recipe = call.recipe("go")
    flags = re.findall(r"-short\b|-tags[= ][\w,]+", " ".join(call.invocation.arguments))
    return from_recipe(call, recipe)._replace(
        install=[RecipeStep(call.invocation.folder, _INSTALL_GOTESTSUM)],
        second_run=recipe.test._replace(text=" ".join([recipe.test.text, *flags])),
    )


def for_maven(call: Call) -> Reporting:
    """Surefire always writes its reports. JaCoCo's goals go around the project's own."""
    invocation = call.invocation
    reporting = from_recipe(call, call.recipe("maven"))
    if invocation.wrappers:
        return reporting._replace(coverage=())
    *agent, _, report = maven.with_coverage(maven.poms_text(call.tree, invocation.folder), "")
    edits = with_flags(invocation, [report])
    if agent and "prepare-agent" not in " ".join(invocation.arguments):
        end = invocation.words[0].end
        edits.append(YamlSplice(end, end, f" {agent[0]}"))
    return reporting._replace(edits=edits)


def for_gradle(call: Call) -> Reporting:
    reporting = from_recipe(call, call.recipe("gradle"))
    if not reporting.coverage or "jacocoTestReport" in call.invocation.arguments:
        return reporting
    return reporting._replace(edits=with_flags(call.invocation, ["jacocoTestReport"]))


def for_cargo(call: Call) -> Reporting:
    """`cargo test` writes no JUnit XML, so nextest runs the tests again."""
    recipe = call.recipe("nextest")
    features = re.findall(
        r"--all-features|--no-default-features|--features[= ][\w,/-]+",
        " ".join(call.invocation.arguments),
    )
    return from_recipe(call, recipe)._replace(
        toolchain=recipe.toolchain,
        install=recipe.install,
        second_run=recipe.test._replace(text=" ".join([recipe.test.text, *features])),
    )


def for_rspec(call: Call) -> Reporting:
    invocation = call.invocation
    if invocation.wrappers:
        raise Unsure(f"{quoted(invocation)} runs RSpec from another file")
    folder, program = invocation.folder, invocation.words[0]
    junit = flag_value(invocation.arguments, "--out", "-o")
    edits = []
    if not junit or "RspecJunitFormatter" not in " ".join(invocation.arguments):
        junit = f"{call.reports}/junit-rspec.xml"
        edits = with_flags(invocation, rspec.format_flags(junit))
    install = []
    if lacking := call.recipe("rspec").lacks:
        unfreeze = [f"bundle config set --local {name} false" for name in ("deployment", "frozen")]
        install += [*unfreeze, f"bundle add {lacking}"]
    elif not call.tree.has(posixpath.join(folder, "Gemfile")):
        install.append("gem install rspec_junit_formatter simplecov")
    helpers = text_of(
        call.tree, folder, "spec/spec_helper.rb", "spec/rails_helper.rb", ".simplecov"
    )
    coverage, env = "coverage/.resultset.json", {}
    if not re.search(r"^SimpleCov\.start", helpers, re.MULTILINE):
        # SimpleCov must start before `.rspec` has any code loaded.
        starter = f"./{call.reports}/simplecov.rb"
        script = f'require "bundler/setup" if File.exist?("Gemfile"); {rspec.START_SIMPLECOV}'
        install.append(f"mkdir -p {call.reports} && echo '{script}' > {starter}")
        edits.append(YamlSplice(program.start, program.start, f"ruby -r{starter} -S "))
        env = {"SIMPLECOV_DIR": "coverage"}
    steps = [RecipeStep(folder, "\n".join(install))] if install else []
    return Reporting([as_pattern(junit)], [coverage], edits, env, steps)


def for_phpunit(call: Call) -> Reporting:
    paths = {"--log-junit": "junit-phpunit.xml"}
    if re.search("pcov|xdebug", call.job_text):  # without one, asking for coverage is an error
        paths["--coverage-clover"] = "clover.xml"
    flags, patterns = [], []
    for flag, name in paths.items():
        own = flag_value(call.invocation.arguments, flag)
        patterns.append(as_pattern(own or f"{call.reports}/{name}"))
        if not own:
            flags.append(f"{flag} {call.reports}/{name}")
    return Reporting(patterns[:1], patterns[1:], with_flags(call.invocation, flags))
