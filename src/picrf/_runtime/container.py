"""The bytes of a model file: a JSON header and flat arrays. Reading one runs no code.

    magic (8) | format version (4) | header's length (4) | header | arrays | their SHA-256 (32)

Numbers are little-endian. The header's `arrays` lists each array's name, type and shape.
"""

import hashlib
import json
import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from picrf import _limits
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing

FORMAT_VERSION = 2
MAGIC = b"\x89picrf\r\n"

Arrays = dict[str, NDArray[Any]]
Opened = TypeVar("Opened")

_PREAMBLE = struct.Struct("<8sII")
_CHECKSUM_BYTES = 32
_TYPES = ("|u1", "<i4", "<u4", "<u8", "<f4", "<f8")

DAMAGED = "the model is damaged. Copy it again from its source, or train it again."
NEWER = "the model is from a newer picrf. Upgrade picrf to use it."


def pack(header: dict[str, Any], arrays: Arrays) -> bytes:
    stored = {name: a.astype(a.dtype.newbyteorder("<"), copy=False) for name, a in arrays.items()}
    listing = [[name, array.dtype.str, array.shape] for name, array in stored.items()]
    text = json.dumps({**header, "arrays": listing}, allow_nan=False).encode()
    pieces = [_PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(text)), text]
    body = b"".join(pieces + [array.tobytes() for array in stored.values()])
    return body + hashlib.sha256(body).digest()


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    if not data.startswith(MAGIC):
        raise PicrfError("not a picrf model. Give a file that `picrf train` wrote.")
    body = memoryview(data)[:-_CHECKSUM_BYTES]
    if len(body) < _PREAMBLE.size:
        raise PicrfError(DAMAGED)
    _, version, length = _PREAMBLE.unpack_from(body)
    if version > FORMAT_VERSION:
        raise PicrfError(
            f"the model has format {version}, which is newer than this picrf's "
            f"{FORMAT_VERSION}. Upgrade picrf to use it."
        )
    if not version or hashlib.sha256(body).digest() != data[-_CHECKSUM_BYTES:]:
        raise PicrfError(DAMAGED)
    place = _PREAMBLE.size + length
    header, arrays = json.loads(bytes(body[_PREAMBLE.size : place])), {}
    for name, kind, shape in header.pop("arrays"):
        require(
            kind in _TYPES and len(shape) <= 2 and all(type(n) is int and n >= 0 for n in shape)
        )
        array = np.frombuffer(body, kind, math.prod(shape), place).reshape(shape)
        arrays[name] = array.astype(array.dtype.newbyteorder("="))
        place += array.nbytes
    require(place == len(body))
    return header, arrays


def write_file(path: StrPath, data: bytes) -> None:
    """If it fails, an earlier file there stays whole."""
    _check_size(path, len(data))
    with replacing(path) as file:
        file.write(data)


def read_file(
    path: StrPath,
    from_bytes: Callable[[bytes], Opened],
    cure: str,
    magics: tuple[bytes, ...] = (MAGIC,),
) -> Opened:
    """What `from_bytes` makes of a file, with the path in any error. Of a file that begins with
    none of `magics`, and so may be of any size, it gets only the start."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(len(MAGIC))
            if data.startswith(magics):
                _check_size(path, Path(path).stat().st_size)
                data += file.read()
    except OSError as error:
        raise PicrfError(f"{path}: cannot be read ({error.strerror}). {cure}") from None
    try:
        return from_bytes(data)
    except PicrfError as error:
        raise PicrfError(f"{path}: {error}") from None


def _check_size(path: StrPath, size: int) -> None:
    if size > _limits.MODEL_BYTES:
        raise PicrfError(
            f"{path}: a model may have up to {_limits.MODEL_BYTES:,} bytes, and this has "
            f"{size:,}. Train a smaller one, with a higher c1 or without rare features."
        )


@contextmanager
def opening() -> Iterator[None]:
    """Whatever Python makes of a header of the wrong form, the model is damaged."""
    try:
        yield
    except PicrfError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise PicrfError(DAMAGED) from None


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """One part's arrays, named apart from other parts'."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `prefixed` named, by their own names."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def require(condition: Any) -> None:
    if not condition:
        raise PicrfError(DAMAGED)


def take(
    arrays: Arrays,
    name: str,
    kind: type,
    *shape: int | None,
    low: float = -1e12,
    high: float = 1e12,
) -> Any:
    """An array, checked as kernels need it to be: they trust every index. `None` is any size."""
    array = arrays[name]
    require(array.dtype == kind and array.ndim == len(shape))
    require(all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)))
    if array.size:
        require(array.min() > 0 if kind is np.uint64 else low <= array.min() <= array.max() < high)
    return array


def take_bounds(arrays: Arrays, name: str, runs: int | None, total: int) -> Any:
    """An array that cuts `total` items into runs."""
    bounds = take(arrays, name, np.int32, None if runs is None else runs + 1, low=0)
    require(bounds[0] == 0 and bounds[-1] == total and (bounds[1:] >= bounds[:-1]).all())
    return bounds
