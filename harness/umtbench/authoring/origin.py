"""Finds the address that umtbench was installed from, so that a generated workflow can install it too."""

import json
import re
from importlib import metadata
from urllib.parse import urlsplit

_HOST = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]+")
_PATH = re.compile(r"(?:/[\w.~-]+)+/?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def installed_from() -> str | None:
    return public_address(metadata.distribution("umtbench").read_text("direct_url.json"))


def public_address(direct_url: str | None) -> str | None:
    """Return the HTTPS git address and commit in the installer's record (PEP 610), or None.

    The address goes into a committed file, so a user name, a password and a query are left out. A path or an
    SSH address would work only on this machine, and an archive's address can itself be a secret.
    """
    record = json.loads(direct_url or "{}")
    url, checkout = urlsplit(record.get("url", "")), record.get("vcs_info", {})
    host, commit = url.hostname or "", checkout.get("commit_id", "")
    if (url.scheme, checkout.get("vcs")) != ("https", "git") or record.get("subdirectory"):
        return None
    if not (_HOST.fullmatch(host) and _PATH.fullmatch(url.path) and _COMMIT.fullmatch(commit)):
        return None
    port = f":{url.port}" if url.port else ""
    return f"git+https://{host}{port}{url.path}@{commit}"
