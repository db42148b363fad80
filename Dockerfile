FROM python:3.11-slim-bookworm

# Debian drops a version from its archive when it is superseded, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/runtime.txt requirements/build.txt /opt/evidence-ladder/
RUN pip install --no-cache-dir --require-hashes --only-binary :all: \
    -r /opt/evidence-ladder/runtime.txt

COPY pyproject.toml README.md LICENSE /opt/evidence-ladder/
COPY src /opt/evidence-ladder/src
# pip compiles what it installs. The import compiles the standard library's modules that we use,
# which the base image ships as source only.
RUN pip install --no-cache-dir --require-hashes -r /opt/evidence-ladder/build.txt \
    && pip install --no-cache-dir --no-deps --no-build-isolation /opt/evidence-ladder \
    && pip uninstall --yes flit-core \
    && python -I -c "import evidence_ladder.cli.action, github"

# This is `evidence-ladder action`. The workspace is a pull request's code, and -I keeps it,
# PYTHONPATH and the home folder off the import path. No shell: dash drops INPUT_WORKING-DIRECTORY.
ENTRYPOINT ["python", "-I", "-m", "evidence_ladder", "action"]
