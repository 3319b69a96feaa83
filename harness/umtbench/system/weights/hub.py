"""Gets a model from the Hugging Face hub. Import this module only when a model is needed: it is slow."""

import logging
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from umtbench.common.errors import InputError
from umtbench.common.redaction import redacted
from umtbench.system.manifest import WeightsSpec
from umtbench.system.weights.source import HubModel

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 10
_COMMIT = re.compile(r"[0-9a-f]{40}")
_LOG_IN = "set HF_TOKEN or run `hf auth login`"


def download(model: HubModel, spec: WeightsSpec) -> Path:
    """Return the model's folder in the hub's cache. The folder's name is the commit."""
    cached = find_cached(model, spec)
    if cached and (constants.HF_HUB_OFFLINE or _COMMIT.fullmatch(model.revision or "")):
        return cached
    try:
        # snapshot_download has no time limit on this question, and a firewall may never answer it.
        info = hub.HfApi().model_info(model.name, revision=model.revision, timeout=_ANSWER_SECONDS)
    except Exception as error:  # The errors of the hub's HTTP client have no public base class.
        if cached is None:
            raise InputError(_explain(model, error)) from None
        log.warning(
            "using the cached %s, at commit %s, as the hub failed: %s", model, cached.name, _cause(error)
        )
        return cached
    if names := [file.rfilename for file in info.siblings or ()]:
        spec.select(names, str(model))
    if cached is None or cached.name != info.sha:
        log.info("fetching %s into %s", model, constants.HF_HUB_CACHE)
    elif all((cached / name).exists() for name in spec.matching(names)):
        return cached
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            return _snapshot(model, spec.patterns_for(names), offline=False)
    except Exception as error:
        raise InputError(_explain(model, error)) from None


def find_cached(model: HubModel, spec: WeightsSpec) -> Path | None:
    """Return the model's folder if the cache has all that `spec` asks for. This uses no network."""
    with suppress(OSError, ValueError, InputError):
        folder = _snapshot(model, spec.files, offline=True)
        if spec.fallback:
            _snapshot(model, spec.patterns_for(names_in(folder)), offline=True)
        spec.select(names_in(folder), str(model))
        return folder
    return None


def names_in(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]


def _snapshot(model: HubModel, patterns: Sequence[str], *, offline: bool) -> Path:
    folder = hub.snapshot_download(
        model.name,
        revision=model.revision,
        allow_patterns=list(patterns),
        ignore_patterns=list(WeightsSpec.HIDDEN),
        local_files_only=offline,
    )
    return Path(folder)


def _explain(model: HubModel, error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return f"{model.name} is gated; accept its terms at {constants.ENDPOINT}/{model.name}, then {_LOG_IN}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{model.name} has no branch, tag or commit '{model.revision or 'main'}' on the hub"
    if isinstance(error, errors.RepositoryNotFoundError) or _status(error) in (401, 403, 404):
        return (
            f"the hub has no model {model} that you may read (HTTP {_status(error)}); check the name, "
            f"or {_LOG_IN} if the model is private. The path of a folder starts with ./, / or ~"
        )
    if isinstance(error, errors.HFValidationError):
        return f"'{model.name}' is not a name on the hub: {_cause(error)}"
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return f"cannot keep {model} in {constants.HF_HUB_CACHE}: {error.strerror}; HF_HOME moves that cache"
    cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else f"the hub failed ({_cause(error)})"
    return (
        f"{model} is not complete in the cache {constants.HF_HUB_CACHE}, and {cause}; "
        "run again with a network, or name a folder that holds the model"
    )


def _status(error: Exception) -> int | None:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _cause(error: Exception) -> str:
    """Return one line about the error, without the token, which an error about a header would quote."""
    if status := _status(error):
        return f"HTTP {status}"
    if "Bearer" in str(error):
        return "the token is not valid in a header"
    text = (str(error).strip() or type(error).__name__).splitlines()[0]
    return redacted(text.encode(errors="replace"), {"HF_TOKEN": hub.get_token() or ""}).decode()
