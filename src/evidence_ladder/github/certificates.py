"""Trusting a server's private certificate authority, in the API's client and in git alike."""

import atexit
import os
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
HOW_TO_TRUST = "Set SSL_CERT_FILE to your CA's certificates, in the workspace or in `runner.temp`."


@cache
def bundle(files: tuple[str, ...]) -> str | None:
    """One file with these authorities and the public ones, or None if there is none to add.

    A job may name a file only for its own tests, or one that the container does not see.
    """
    found = [Path(file) for file in files if os.path.isfile(file)]
    if not found:
        return None
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    with NamedTemporaryFile(prefix="evidence-ladder-", suffix=".pem", delete=False) as joined:
        atexit.register(os.unlink, joined.name)
        joined.write(b"\n".join(map(Path.read_bytes, (*found, Path(DEFAULT_CA_BUNDLE_PATH)))))
    return joined.name


def is_about_a_certificate(error: Exception) -> bool:
    return "certificate" in str(error).lower()
