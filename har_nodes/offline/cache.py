"""Keeps what was extracted from a bag's images, so that the next command need not do it again.

An entry is a zip of JSON, so that opening it runs no code and damage shows in its checksums.
"""

import base64
import errno
import hashlib
import json
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import fields
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, cache_dir, resource
from har_nodes.core.frames import Silhouette, SilhouetteFrame, SkeletonFrame

MAX_BYTES = 2 * 2**30  # of all entries; the least recently used go first

_BLOCK = 16  # items under one checksum
_KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Silhouette, SilhouetteFrame, SkeletonFrame)
}
#: Those whose code can change what is extracted.
_PACKAGES = (
    "core",
    "skeleton",
    "vision",
    "messages",
    "camera",
    "recordings",
    "pipeline",
    "offline",
)
_DAMAGE = (OSError, EOFError, RuntimeError, BadZipFile, zlib.error)


def cached(recording: Path, choices: object, extract: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """The items of `extract()`, from the cache if it has them: frames, text and lists of those.

    An entry serves only the same file, the same `choices` and the same code.
    """
    entry = cache_dir() / "frames" / f"{_key(recording, choices)}.zip"
    given = 0
    with suppress(*_DAMAGE), ZipFile(entry) as kept:
        with suppress(OSError):
            entry.touch()
        for name in kept.namelist():
            for item in json.loads(kept.read(name), object_hook=_revive):
                yield item
                given += 1
        return
    yield from islice(_keeping(entry, extract()), given, None)


def _keeping(entry: Path, items: Iterator[Any]) -> Iterator[Any]:
    """`items`, written to `entry` on the way. A stream that is not read to its end is not kept."""
    with closing(_writer(entry)) as writer:
        next(writer, None)
        while True:
            block = []
            for item in islice(items, _BLOCK):
                block.append(item)
                yield item
            with suppress(StopIteration):
                writer.send(block)
            if not block:
                return


def _writer(entry: Path) -> Generator[None, list[Any], None]:
    """Takes blocks until an empty one. A full or read-only disk costs only the entry."""
    with suppress(OSError, InputError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with atomic(entry) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            while block := (yield):
                archive.writestr(str(len(archive.filelist)), json.dumps(block, default=_plain))
                if draft.stat().st_size > MAX_BYTES:
                    raise OSError(errno.EFBIG, "too large to keep")
        entries = [(file.stat(), file) for file in entry.parent.glob("*.zip")]
        total = 0
        for status, file in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
            total += status.st_size
            if total > MAX_BYTES:
                file.unlink()


def _key(recording: Path, choices: object) -> str:
    files = sorted(recording.iterdir()) if recording.is_dir() else [recording]
    marks = [(file.resolve(), file.stat().st_size, file.stat().st_ctime_ns) for file in files]
    return hashlib.sha256(repr((marks, choices, _code())).encode()).hexdigest()[:32]


@cache
def _code() -> str:
    """A hash of all the code and data that an extraction rests on."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in [*(package / name for name in _PACKAGES), resource("config")]:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and file.parent.name != "__pycache__":
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.tobytes()).decode()
        return {"kind": "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
    values = {field.name: getattr(value, field.name) for field in fields(value)}
    return {"kind": type(value).__name__, **values}


def _revive(plain: dict[str, Any]) -> Any:
    kind = plain.pop("kind")
    if kind == "array":
        data = base64.b64decode(plain["data"])
        return np.frombuffer(data, plain["dtype"]).reshape(plain["shape"])
    return _KINDS[kind](**{k: tuple(v) if isinstance(v, list) else v for k, v in plain.items()})
