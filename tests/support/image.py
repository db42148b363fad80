"""The action's image, built from the Dockerfile and run: by Docker, or else by buildah.

Run as a module, it only builds. `EVIDENCE_LADDER_ENGINE` names the engine to use.
"""

import os
import re
import subprocess
from hashlib import sha256
from pathlib import Path

from tests.support.tools import REPOSITORY, lacking, tool
from tests.support.workflows import ACTION

NAME = "localhost/evidence-ladder:end-to-end"
BASE = re.search(r"^FROM (\S+)", (REPOSITORY / "Dockerfile").read_text(), re.MULTILINE)[1]
COMMAND = [ACTION["runs"]["entrypoint"], *ACTION["runs"]["args"]]
_STAND_IN = Path(__file__).with_name("stand-in.sh")


def _run(*command, check=True, **options):
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
        **options,
    )
    assert not (check and done.returncode), done.stdout
    return done


def _flags(mounts, variables):
    for outside, inside in mounts.items():
        yield f"--volume={outside}:{inside}"
    for name, value in variables.items():
        yield f"--env={name}={value}"


class Docker:
    def build(self):
        _run(tool("docker"), "build", "--tag", NAME, REPOSITORY)

    def run(self, image, command, mounts=None, variables=None, folder="/"):
        options = ("--rm", "--network=host", f"--workdir={folder}", f"--entrypoint={command[0]}")
        flags = _flags(mounts or {}, variables or {})
        return _run("docker", "run", *options, *flags, image, *command[1:], check=False)


class Buildah:
    """It pulls nothing: the base is a stand-in, which is kept in the user's cache folder."""

    def __init__(self):
        if os.geteuid():
            lacking("without a Docker engine, building the image takes root")
        version = sha256(BASE.encode() + _STAND_IN.read_bytes()).hexdigest()[:12]
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        store = cache / "evidence-ladder" / f"images-{version}"
        self._buildah = (tool("buildah"), f"--root={store}/root", f"--runroot={store}/run")

    def build(self):
        if _run(*self._buildah, "inspect", "--type=image", BASE, check=False).returncode:
            tool("debootstrap"), tool("micromamba")
            _run(_STAND_IN, BASE, *self._buildah)
        options = ("--pull-never", "--layers", "--isolation=chroot", "--network=host")
        _run(*self._buildah, "bud", *options, "--tag", NAME, REPOSITORY)
        _run(*self._buildah, "rmi", "--prune", check=False)  # earlier builds

    def run(self, image, command, mounts=None, variables=None, folder="/"):
        container = _run(*self._buildah, "from", "--pull-never", image).stdout.split()[-1]
        options = ("--isolation=chroot", "--network=host", f"--workingdir={folder}")
        flags = _flags(mounts or {}, variables or {})
        try:
            return _run(
                *self._buildah, "run", *options, *flags, container, "--", *command, check=False
            )
        finally:
            _run(*self._buildah, "rm", container)


def built_image():
    """The engine, once it has built the image."""
    has_docker = os.environ.get("DOCKER_HOST") or os.path.exists("/var/run/docker.sock")
    name = os.environ.get("EVIDENCE_LADDER_ENGINE") or ("docker" if has_docker else "buildah")
    engine = {"docker": Docker, "buildah": Buildah}[name]()
    engine.build()
    return engine


def added_mebibytes(engine):
    """The size of the image's files, less that of its base's."""
    command = ("du", "--summarize", "--bytes", "--one-file-system", "/")
    ours, base = (int(engine.run(image, command).stdout.split()[-2]) for image in (NAME, BASE))
    return (ours - base) / 2**20


if __name__ == "__main__":
    print(f"{NAME} adds {added_mebibytes(built_image()):.1f} MiB to {BASE}")
