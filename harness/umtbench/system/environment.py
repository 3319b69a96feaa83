"""The environment variables that a system's commands get. Any other of the harness's is withheld."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from umtbench.system.manifest import Manifest

# These say where things are on this machine, and not what a command computes.
PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "XDG_CACHE_HOME", "PYTHONDONTWRITEBYTECODE"),
    *("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("HF_HOME", "HF_HUB_*", "TORCH_HOME", "CUDA_HOME", "CUDA_VISIBLE_DEVICES"),
)
# An interpreter may need these to start, but they choose which code it loads.
PASSED_AND_COUNTED = ("PYTHONPATH", "PYTHONHOME", "PYENV_VERSION", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_FIXED = {"LANG": "C.UTF-8"}


def machine_variables() -> dict[str, str]:
    """What every local command gets. No identity depends on it."""
    return _inherited(PASSED) | _FIXED


def counted_variables(manifest: Manifest, *, in_container: bool) -> dict[str, str]:
    """The inherited variables that are part of the system's identity."""
    found = _inherited([*manifest.pass_env, *(() if in_container else PASSED_AND_COUNTED)])
    others = {*manifest.env, *secrets(manifest)}
    return {name: value for name, value in found.items() if name not in others}


def secrets(manifest: Manifest) -> dict[str, str]:
    """Read these just before a command starts, and keep them in nothing that is stored."""
    return _inherited(manifest.secrets)


def local_environment(manifest: Manifest) -> dict[str, str]:
    """For finding the programs and packages that a local command would find."""
    return machine_variables() | counted_variables(manifest, in_container=False) | manifest.env


def withheld_in(text: str, given: Iterable[str]) -> list[str]:
    """The harness's variables that `text` names and that a command was not given."""
    named = set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", text))
    return sorted((named & os.environ.keys()) - {*given, *machine_variables(), "TMPDIR"})


def _inherited(patterns: Iterable[str]) -> dict[str, str]:
    patterns = list(patterns)
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
