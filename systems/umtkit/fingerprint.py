"""A hash of the content of Python values, such as the arguments of a stage."""

import hashlib
import io
import pickle
import uuid
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from umtkit.files import mapped_file
from umtkit.spool import release


def fingerprint(*values: object) -> str:
    """Different values have different fingerprints. A value that cannot be pickled gets a random one."""
    description = io.BytesIO()
    describer = _Describer(description)
    describer.fast = True  # Without this, the bytes depend on which equal values are the same object.
    try:
        describer.dump(values)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return uuid.uuid4().hex
    return hashlib.sha256(description.getvalue()).hexdigest()[:32]


class _Describer(pickle.Pickler):
    """Describes an array by its hash, and a dataclass by its fields. The result is never unpickled."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return list, ([value.dtype.str, value.shape, _hash_array(value)],)
        if is_dataclass(value) and not isinstance(value, type):
            return list, ([type(value).__name__, *(getattr(value, field.name) for field in fields(value))],)
        return NotImplemented


def _hash_array(array: NDArray[Any]) -> str:
    path = mapped_file(array)
    if path is None or not array.flags.c_contiguous:
        content = hashlib.sha256(array.ravel().view(np.uint8).data).hexdigest()
        release(array)
        return content
    # Reading the file keeps the array's pages out of the job's resident memory.
    with path.open("rb") as stream:
        stream.seek(-array.nbytes, io.SEEK_END)
        return hashlib.file_digest(stream, "sha256").hexdigest()
