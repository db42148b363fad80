FROM python:3.15-slim-trixie

# Git's package brings Perl, which reading, fetching and pushing do not need. So apt
# installs its libraries, and its two programs are taken out of the package.
# Debian drops a version from its archive when it is superseded, so a pin would break the build.
# hadolint ignore=DL3003,DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libcurl3t64-gnutls libexpat1 \
    && mkdir /tmp/git && cd /tmp/git \
    && apt-get download git && dpkg-deb --extract git_*.deb . \
    && cp --archive --parents usr/bin/git usr/bin/git-receive-pack usr/bin/git-upload-pack \
        usr/lib/git-core/git-remote-http usr/lib/git-core/git-remote-https \
        usr/share/doc/git/copyright / \
    && ln --symbolic /usr/bin/git /usr/lib/git-core/git \
    && rm -rf /tmp/git /var/lib/apt/lists/* /var/cache/debconf/*-old /var/lib/dpkg/*-old \
    && git --version

# coverage.py's .pth file would obey COVERAGE_PROCESS_START, and read the pull request's config.
COPY requirements/runtime.txt requirements/build.txt /opt/evidence-ladder/
RUN PYTHONDONTWRITEBYTECODE=1 pip install --no-cache-dir --no-deps --require-hashes --only-binary :all: \
        -r /opt/evidence-ladder/runtime.txt \
    && rm /usr/local/lib/python3*/site-packages/*coverage.pth

COPY pyproject.toml README.md LICENSE /opt/evidence-ladder/
COPY src /opt/evidence-ladder/src
# pip compiles what it installs. The import compiles the standard library's modules that we use,
# which the base image ships as source only.
RUN export PYTHONDONTWRITEBYTECODE=1 \
    && pip install --no-cache-dir --no-deps --require-hashes -r /opt/evidence-ladder/build.txt \
    && pip install --no-cache-dir --no-deps --no-build-isolation /opt/evidence-ladder \
    && pip uninstall --yes flit-core \
    && python -I -c "import evidence_ladder.cli.action, github"

# This is `evidence-ladder action`. The workspace is a pull request's code, and -I keeps it,
# PYTHONPATH and the home folder off the import path. No shell: dash drops INPUT_WORKING-DIRECTORY.
ENTRYPOINT ["python", "-I", "-m", "evidence_ladder", "action"]
