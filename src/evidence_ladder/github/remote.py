"""How git reaches the repository on the server, and what to advise when it cannot."""

import os
import re

from evidence_ladder.github import certificates
from evidence_ladder.github.job import WorkflowJob
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.scratch import Remote

# Git asks for a username after a 401, and a server hides from a token what it may not read.
_REFUSAL = re.compile(r"(?i)error: 40[13]|denied|permission|not (allowed|found|granted)|username")


def remotes_of(settings: Settings, checkout: Git) -> list[Remote]:
    """List the addresses to try. The token is sent only to the job's own server."""
    job, token = settings.job, settings.inputs.token
    config = {"credential.helper": "", "http.followRedirects": "false"}
    if job.server_url and token.secret:
        config[f"http.{job.server_url}/.extraHeader"] = f"Authorization: Basic {token.basic}"
    environment = {
        "GIT_CONFIG_GLOBAL": os.devnull,  # earlier steps can write to the container's home
        "GIT_ASKPASS": "",
        "GIT_ALLOW_PROTOCOL": "file:http:https",
    }
    if job.server_url.startswith("https://") and (bundle := certificates.bundle(job.authorities)):
        environment["GIT_SSL_CAINFO"] = bundle
    return [Remote(url, config, environment) for url in _trusted_urls(job, checkout)]


def _trusted_urls(job: WorkflowJob, checkout: Git) -> list[str]:
    """Take the checkout's `origin` only if it is a folder, or on the job's own server."""
    urls = []
    origin = checkout.ask("remote", "get-url", "origin") or ""
    is_on_our_server = job.server_url and origin.startswith(f"{job.server_url}/")
    if Remote(origin).is_local or is_on_our_server:
        urls.append(origin)
    if job.server_url and job.repository:
        urls.append(f"{job.server_url}/{job.repository}")
    return list(dict.fromkeys(urls))


def cause_of(failure: UnusableInput) -> str:
    return str(failure).rstrip(".")


def remedy_for(failure: GitFailed, permission: str) -> str:
    """Say what to do next. A permission is named only if the server refused."""
    if certificates.is_about_a_certificate(failure):
        return certificates.HOW_TO_TRUST
    if _REFUSAL.search(str(failure)):
        return f"Give the job `{permission}`."
    return "Run the job again when the server can be reached."
