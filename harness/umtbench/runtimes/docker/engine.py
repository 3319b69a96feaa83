"""Reaching the container engine, and saying what went wrong with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException

from umtbench.common.errors import InputError

ENGINE_ERRORS = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)

_FIRST_ANSWER_SECONDS = 5
_REQUEST_SECONDS = 300  # A busy engine can take minutes to create or remove a container.


def connect() -> docker.DockerClient:
    """The engine that DOCKER_HOST names, or else the machine's own."""
    try:
        client = docker.from_env(timeout=_FIRST_ANSWER_SECONDS)
    except ENGINE_ERRORS as error:
        remedy = "start Docker or set DOCKER_HOST"
        if "Permission denied" in str(error):
            remedy = "join the group that owns its socket (usually `docker`) and log in again"
        raise InputError(
            f"cannot reach a Docker engine at {os.environ.get('DOCKER_HOST') or 'the default socket'} "
            f"({reason(error)}); {remedy}, or use runtime=local if you trust the system"
        ) from None
    client.api.timeout = _REQUEST_SECONDS
    return client


def check_limits(client: docker.DockerClient, *, memory: bool) -> None:
    """Refuse an engine that would drop a limit, as Docker does with no more than a warning."""
    info = client.info()
    if not info.get("CpuCfsQuota") or (memory and not info.get("MemoryLimit")):
        raise InputError(
            "this Docker engine cannot limit a container's CPU or memory; enable the kernel's cpu and "
            "memory cgroup controllers (a rootless engine needs cgroup v2, with both delegated)"
        )


def reason(error: BaseException) -> str:
    """The engine's own words, or else the innermost cause."""
    if isinstance(error, APIError):
        return str(error.explanation)
    inner = error.__cause__ or error.__context__
    return reason(inner) if inner else str(getattr(error, "strerror", None) or error)


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise InputError(f"the Docker engine could not {doing}: {reason(error)}") from None
