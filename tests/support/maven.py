"""Maven without a network: Debian's repository, and a stand-in for JaCoCo's plugin.

Debian has JaCoCo's agent and report library, but not the plugin that calls them.
"""

import re
import shutil
import zipfile
from pathlib import Path

from tests.support.project import Project
from tests.support.tools import lacking, tool

DEBIAN = Path("/usr/share/maven-repo")
JARS = Path("/usr/share/java")
VERSION = "0.8.14"
LIBRARIES = ("org.jacoco.core", "org.jacoco.report", "asm-all")


def _packaged_version(name):
    """Find a plugin's version, which differs between Debian's and Ubuntu's releases."""
    folders = (DEBIAN / f"org/apache/maven/plugins/maven-{name}-plugin").glob("[0-9]*")
    versions = [folder.name for folder in folders]
    return max(versions, key=lambda text: [*map(int, re.findall(r"\d+", text))], default="0")


PINS = {name: _packaged_version(name) for name in ("resources", "compiler", "surefire", "jar")}
BUILD = """
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId>
    <version>debian</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins>{}</plugins></build>
""".format(
    "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in PINS.items()
    )
)

_MOJO = """
    import java.io.*;
    import org.apache.maven.project.MavenProject;
    import org.jacoco.core.analysis.*;

    public class %s extends org.apache.maven.plugin.AbstractMojo {
      MavenProject project;
      public void execute() {
        File target = new File(project.getBasedir(), "target");
        File data = new File(target, "jacoco.exec");
        try { %s } catch (Exception error) { throw new RuntimeException(error); }
      }
    }
"""
_AGENT = 'project.getProperties().put("argLine", "-javaagent:%s=destfile=" + data);'
_REPORT = """
    if (!data.exists()) return;
    var loader = new org.jacoco.core.tools.ExecFileLoader();
    loader.load(data);
    var builder = new CoverageBuilder();
    new Analyzer(loader.getExecutionDataStore(), builder).analyzeAll(new File(target, "classes"));
    File report = new File(target, "site/jacoco/jacoco.xml");
    report.getParentFile().mkdirs();
    var xml = new org.jacoco.report.xml.XMLFormatter().createVisitor(new FileOutputStream(report));
    xml.visitInfo(
        loader.getSessionInfoStore().getInfos(), loader.getExecutionDataStore().getContents());
    xml.visitBundle(builder.getBundle(project.getArtifactId()), null);
    xml.visitEnd();
"""
_GOAL = """
    <mojo><goal>{}</goal><implementation>{}</implementation><language>java</language>
      <instantiationStrategy>per-lookup</instantiationStrategy>
      <parameters><parameter>
        <name>project</name><type>org.apache.maven.project.MavenProject</type>
      </parameter></parameters>
      <configuration><project default-value="${{project}}"/></configuration>
    </mojo>
"""
_NAME = (
    "<groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>"
    f"<version>{VERSION}</version>"
)


def pom(name, more=BUILD):
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>com.shop</groupId>"
        f"<artifactId>{name}</artifactId><version>1</version>{more}</project>"
    )


def offline_options(folder):
    """Build a repository in the folder, and return the text of `.mvn/maven.config` for it."""
    tool("mvn")
    if not (DEBIAN / "org/junit/jupiter").is_dir() or not (DEBIAN / "org/jacoco").is_dir():
        lacking("Debian's junit5 and libjacoco-java are not installed")
    repository = folder / "repository"
    shutil.copytree(DEBIAN, repository, copy_function=lambda a, b: Path(b).symlink_to(a))
    work = Project(folder / "plugin")
    agent = zipfile.ZipFile(JARS / "org.jacoco.agent.jar").extract("jacocoagent.jar", folder)
    work.write("Agent.java", _MOJO % ("Agent", _AGENT % agent))
    work.write("Report.java", _MOJO % ("Report", _REPORT))
    goals = _GOAL.format("prepare-agent", "Agent") + _GOAL.format("report", "Report")
    work.write(
        "META-INF/maven/plugin.xml",
        f"<plugin>{_NAME}<goalPrefix>jacoco</goalPrefix><mojos>{goals}</mojos></plugin>",
    )
    for name in LIBRARIES:
        library = zipfile.ZipFile(JARS / f"{name}.jar")
        library.extractall(work.root, [one for one in library.namelist() if one.startswith("org/")])
    compiled = work.run(
        "javac",
        "-cp",
        f".:{JARS}/maven3-core.jar:{JARS}/maven3-plugin-api.jar",
        "Agent.java",
        "Report.java",
    )
    assert compiled.status == 0, compiled.err
    plugin = Project(repository / "org/jacoco/jacoco-maven-plugin" / VERSION)
    stem = f"jacoco-maven-plugin-{VERSION}"
    plugin.write(
        f"{stem}.pom",
        f"<project><modelVersion>4.0.0</modelVersion>{_NAME}<dependencies><dependency><groupId>org.codehaus.plexus</groupId><artifactId>plexus-utils</artifactId><version>2.x</version></dependency></dependencies></project>",
    )
    Path(shutil.make_archive(folder / stem, "zip", work.root)).rename(plugin.root / f"{stem}.jar")
    return f"--offline\n-Dmaven.repo.local={repository}\n"
