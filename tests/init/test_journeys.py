"""With each real toolchain: from `init` to a true verdict, to red, and to green by its message."""

import glob
import os
import re
import shutil
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest
import yaml

from evidence_ladder.init.workflow import WORKFLOW_PATH
from tests.support import maven
from tests.support.tools import PATH, lacking, tool

pytestmark = pytest.mark.slow


class Sample(NamedTuple):
    """A project whose `take` has a test of the usual case and one of the refusal."""

    files: dict[str, str]
    code: str
    new_test: str  # with {name}, and perhaps {package} and {stem}, to fill in
    target: str  # one test, for `tdd`


JAVA = Sample(
    {
        "pom.xml": maven.pom("shop"),
        ".gitignore": "target\n",
        "src/main/java/com/shop/Stock.java": """
            package com.shop;

            public class Stock {
              public int take(int have, int wanted) {
                if (wanted > have) throw new IllegalArgumentException();
                return have - wanted;
              }
            }
        """,
        "src/test/java/com/shop/StockTest.java": """
            package com.shop;

            import static org.junit.jupiter.api.Assertions.*;
            import org.junit.jupiter.api.Test;

            class StockTest {
              /** LAW-stock */
              @Test void takes() { assertEquals(3, new Stock().take(5, 2)); }

              /** LAW-stock */
              @Test void refuses() {
                assertThrows(IllegalArgumentException.class, () -> new Stock().take(1, 2));
              }
            }
        """,
    },
    "src/main/java/com/shop/Stock.java",
    """
    package {package};

    class {stem} {{
      @org.junit.jupiter.api.Test void {name}() {{
        org.junit.jupiter.api.Assertions.assertEquals(0, new com.shop.Stock().take(2, 2));
      }}
    }}
    """,
    "src/test/java/com/shop/StockTest.java::StockTest::takes",
)
RUST = Sample(
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\n",
        "src/lib.rs": "pub mod stock;\n",
        "src/stock.rs": """
            pub fn take(have: u32, wanted: u32) -> u32 {
                if wanted > have {
                    panic!("too many");
                }
                have - wanted
            }

            #[cfg(test)]
            mod tests {
                /// LAW-stock
                #[test]
                fn takes() {
                    assert_eq!(super::take(5, 2), 3);
                }

                /// LAW-stock
                #[test]
                #[should_panic]
                fn refuses() {
                    super::take(1, 2);
                }
            }
        """,
    },
    "src/stock.rs",
    "{name} {{\n    assert_eq!(shop::stock::take(2, 2), 0);\n}}\n",
    "src/stock.rs::tests::takes",
)
RUBY = Sample(
    {
        ".rspec": "--require stock\n",
        "lib/stock.rb": """
            module Stock
              def self.take(have, wanted)
                raise ArgumentError if wanted > have
                have - wanted
              end
            end
        """,
        "spec/stock_spec.rb": """
            RSpec.describe Stock do
              it "LAW-stock: takes" do
                expect(Stock.take(5, 2)).to eq 3
              end

              it "LAW-stock: refuses" do
                expect { Stock.take(1, 2) }.to raise_error(ArgumentError)
              end
            end
        """,
    },
    "lib/stock.rb",
    "RSpec.describe Stock do\n  {name} do\n    expect(Stock.take(2, 2)).to eq 0\n  end\nend\n",
    "spec/stock_spec.rb::Stock::LAW-stock: takes",
)
GO = Sample(
    {
        "go.mod": "module example.com/shop\n\ngo 1.19\n",
        "stock.go": """
            package shop

            import "errors"

            func Take(have, wanted int) (int, error) {
                if wanted > have {
                    return have, errors.New("too many")
                }
                return have - wanted, nil
            }
        """,
        "stock_test.go": """
            package shop

            import "testing"

            // LAW-stock
            func TestTakes(t *testing.T) {
                if left, _ := Take(5, 2); left != 3 {
                    t.Fatalf("got %d, want 3", left)
                }
            }

            // LAW-stock
            func TestRefuses(t *testing.T) {
                if _, err := Take(1, 2); err == nil {
                    t.Fatal("no error")
                }
            }
        """,
    },
    "stock.go",
    """
    package shop

    import "testing"

    {comment}
    func {name}(t *testing.T) {{
        if left, _ := Take(2, 2); left != 0 {{
            t.Fatal(left)
        }}
    }}
    """,
    "stock_test.go::TestTakes",
)


@pytest.fixture(scope="module")
def maven_options(tmp_path_factory):
    return maven.offline_options(tmp_path_factory.mktemp("maven"))


@pytest.fixture(params=[JAVA, RUST, RUBY, GO], ids=["maven", "nextest", "rspec", "go"])
def sample(request, project, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    if request.param is JAVA:
        project.write(".mvn/maven.config", request.getfixturevalue("maven_options"))
    elif request.param is RUST:
        use_llvm_tools(project, monkeypatch)
    else:
        tool("rspec" if request.param is RUBY else "gotestsum")
    for path, text in request.param.files.items():
        project.write(path, text)
    project.commit()
    assert project.cli("init").status == 0
    return request.param


def use_llvm_tools(project, monkeypatch):
    """Rustup's own if it has them, else Debian's of the compiler's version."""
    tool("cargo-nextest"), tool("cargo-llvm-cov")
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    sysroot = project.run("rustc", "--print", "sysroot").out.strip()
    if not glob.glob(f"{sysroot}/lib/rustlib/*/bin/llvm-cov"):
        version = re.search(r"LLVM version: (\d+)", project.run("rustc", "-vV").out)[1]
        for variable, name in (("LLVM_COV", "llvm-cov"), ("LLVM_PROFDATA", "llvm-profdata")):
            found = shutil.which(f"{name}-{version}") or lacking(f"llvm-{version} is not installed")
            monkeypatch.setenv(variable, found)


def run_the_workflows_tests(project):
    steps = yaml.safe_load(project.read(WORKFLOW_PATH))["jobs"]["tests"]["steps"]
    (command,) = [step["run"] for step in steps if step.get("name", "").startswith("Run ")]
    ran = project.run("bash", "-ec", command)
    assert ran.status == 0, ran.out + ran.err


def name_the_code(project, sample):
    named = re.sub(r"(# )?files: \[.*", f"files: [{sample.code}]", project.read("laws.yaml"))
    project.write("laws.yaml", named)


def verdict(project):
    ran = project.cli("check", "--format", "json")
    errors = [one for one in ran.json["findings"] if one["level"] == "error"]
    return ran.status, errors, ran.json["laws"] and ran.json["laws"][0]["evidence"]


def test_from_init_to_green_to_red_and_to_green_by_the_message(project, sample):
    """The runner loads the file that is named, and the test is at L2."""
    name_the_code(project, sample)
    run_the_workflows_tests(project)
    status, errors, evidence = verdict(project)
    assert (status, errors, evidence["coverage"]["percent"]) == (0, [], 100)
    assert "reports/junit" not in project.git("status", "--porcelain", "--untracked-files=all")

    project.edit("laws.yaml", "severity: S1", "severity: S0")
    project.edit("laws.yaml", "policy:\n", "policy:\n  S0: {L4: optional}\n")
    status, (gap,), _ = verdict(project)
    assert (status, "no integration test" in gap["message"]) == (1, True)

    name, path, *comment = re.findall("`(.*?)`", gap["next"])
    folder, _, file = path.rpartition("/")
    text = dedent(sample.new_test).format(
        name=name,
        comment="".join(comment),
        package=folder.removeprefix("src/test/java/").replace("/", "."),
        stem=file.partition(".")[0],
    )
    if (project.root / path).exists():
        text = project.read(path) + text[text.index("//") :]
    project.write(path, text)
    run_the_workflows_tests(project)
    status, errors, evidence = verdict(project)
    assert (status, errors, evidence["L2"]["status"]) == (0, [], "met")


@pytest.mark.parametrize(
    "sample", [JAVA, RUST, RUBY], ids=["maven", "nextest", "rspec"], indirect=True
)
def test_run_leaves_coverage_and_tdd_runs_one_test_and_reads_its_failure(project, sample):
    name_the_code(project, sample)
    project.write("laws.yaml", re.sub(r"reports:.*\n.*\n.*\n", "", project.read("laws.yaml")))
    ran = project.cli("run")
    assert ran.status == 0, ran.out + ran.err
    status, errors, evidence = verdict(project)
    assert (status, errors, evidence["coverage"]["percent"]) == (0, [], 100)

    project.edit(sample.code, "have - wanted", "have + wanted")
    step = project.cli("tdd", "red", sample.target, "--format", "json")
    assert (step.status, step.json["summary"]["total"]) == (0, 1), step.out + step.err
    (failure,) = step.json["failures"]
    assert (failure["kind"], failure["expected"], failure["actual"]) == ("assertion", "3", "7")


@pytest.mark.parametrize(
    ("sample", "old", "new", "name"),
    [
        (RUST, "take(5", "give(5", "give"),
        (RUBY, "take(5", "give(5", "give"),
        (RUBY, "describe Stock", "describe Stack", "Stack"),
    ],
    ids=["nextest", "rspec", "rspec, not loaded"],
    indirect=["sample"],
)
def test_a_test_of_code_that_is_still_to_be_written_is_a_proper_red(
    project, sample, old, new, name
):
    file = sample.target.partition("::")[0]
    project.edit(file, old, new)
    step = project.cli("tdd", "red", file)
    assert (step.status, f"`{name}` is not defined" in step.out) == (0, True), step.out + step.err


@pytest.mark.parametrize("sample", [RUST], ids=["nextest"], indirect=True)
def test_without_llvms_tools_the_tests_run_unmeasured(project, sample, monkeypatch, tmp_path):
    own, bare = Path(project.run("rustc", "--print", "sysroot").out.strip()), tmp_path / "sysroot"
    left_out = shutil.ignore_patterns("llvm-*", "share", "src")
    shutil.copytree(own, bare, ignore=left_out, copy_function=os.symlink)
    rustc = tmp_path / "rustc"
    rustc.write_text(f'#!/bin/sh\nexec "{own}/bin/rustc" --sysroot "{bare}" "$@"\n')
    rustc.chmod(0o755)
    monkeypatch.setenv("RUSTC", str(rustc))
    monkeypatch.delenv("LLVM_COV", raising=False)
    monkeypatch.delenv("LLVM_PROFDATA", raising=False)
    ran = project.cli("run")
    said = "rustup component add llvm-tools" in ran.out + ran.err
    assert (ran.status, said) == (0, True), ran.out + ran.err
