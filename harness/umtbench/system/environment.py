"""The environment variables that a system's commands get. All other variables are withheld from them."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from umtbench.system.manifest import Manifest

PROXIES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
NO_PROXY = ("no_proxy", "NO_PROXY")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# These variables say where things are on this machine. They do not change what a command computes.
PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "XDG_CACHE_HOME", "PYTHONDONTWRITEBYTECODE"),
    *(*PROXIES, *NO_PROXY, *CERTIFICATES),
    *("HF_HOME", "HF_HUB_*", "TORCH_HOME", "CUDA_HOME", "CUDA_VISIBLE_DEVICES"),
)
# These variables choose which code an interpreter loads, so they are part of a job's identity.
PASSED_AND_COUNTED = ("PYTHONPATH", "PYTHONHOME", "PYENV_VERSION", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_FIXED = {"LANG": "C.UTF-8"}


def machine_variables() -> dict[str, str]:
    """Return the variables that every local command gets. They are not part of any identity."""
    return _inherited(PASSED) | _FIXED


def counted_variables(manifest: Manifest, *, in_container: bool) -> dict[str, str]:
    """Return the inherited variables that are part of the system's identity."""
    patterns = manifest.pass_env if in_container else (*manifest.pass_env, *PASSED_AND_COUNTED)
    not_counted = {*manifest.env, *secrets(manifest)}
    return {name: value for name, value in _inherited(patterns).items() if name not in not_counted}


def secrets(manifest: Manifest) -> dict[str, str]:
    """Return the manifest's secret variables. Read them just before a command, and never store them."""
    return _inherited(manifest.secrets)


def local_environment(manifest: Manifest) -> dict[str, str]:
    """Return the variables with which a local command looks for programs and packages."""
    return machine_variables() | counted_variables(manifest, in_container=False) | manifest.env


def withheld_in(text: str, given: Iterable[str]) -> list[str]:
    """Return the harness's variables that `text` mentions and that a command was not given."""
    named = set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", text))
    return sorted((named & os.environ.keys()) - {*given, *machine_variables(), "TMPDIR"})


def _inherited(patterns: Sequence[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
