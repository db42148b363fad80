"""Trusting a server's private certificate authority, in the API's client and in git alike."""

import atexit
import os
from collections.abc import MutableMapping
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
HOW_TO_TRUST = "Set SSL_CERT_FILE to your CA's certificate file in the workspace or `runner.temp`."


@cache
def bundle(files: tuple[str, ...]) -> str | None:
    """Return one file with these authorities and the public ones, or None if there is none to add.

    A job may name a file only for its own tests, or one that the container does not see.
    """
    found = [Path(file) for file in files if os.path.isfile(file)]
    if not found:
        return None
    with NamedTemporaryFile(prefix="evidence-ladder-", suffix=".pem", delete=False) as joined:
        atexit.register(os.unlink, joined.name)
        joined.write(b"\n".join(map(Path.read_bytes, (*found, Path(public_bundle())))))
    return joined.name


def public_bundle() -> str:
    """Name the file of public authorities. Given only `verify=True`, requests would read
    REQUESTS_CA_BUNDLE by itself, and fail if the container does not see that file.
    """
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    return str(DEFAULT_CA_BUNDLE_PATH)


def forget_missing_files(environment: MutableMapping[str, str]) -> None:
    """Unset each variable that names a file which is not there. Git would refuse to connect."""
    for name in VARIABLES:
        if name in environment and not os.path.isfile(environment[name]):
            del environment[name]


def is_about_a_certificate(error: Exception) -> bool:
    return "certificate" in str(error).lower()
