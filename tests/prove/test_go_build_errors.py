from tests.support.suites import go_project

READS_ITS_SETTINGS = """\
package shop

import (
    "os"
    "testing"
)

func TestSettings(t *testing.T) {
    if got := os.Getenv("GODEBUG"); got != "gotestjsonbuildtext=1,http2client=0" {
        t.Fatal(got)
    }
}
"""


def test_go_is_asked_for_compiler_errors_as_text_and_keeps_the_users_settings(project, monkeypatch):
    go_project(project)
    project.write("laws.yaml", "suites: {unit: {runner: go}}\nlaws: {LAW-a: {severity: S3}}")
    project.write("shop_test.go", READS_ITS_SETTINGS)
    monkeypatch.setenv("GODEBUG", "http2client=0")
    assert project.cli("run").status == 0
