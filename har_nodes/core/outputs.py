"""The check that a command makes before it writes, so that a slip of the hand loses no data."""

import gzip
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from har_nodes.core.errors import InputError
from har_nodes.core.joints import JOINT_NAMES
from har_nodes.core.limits import MAX_LINE_BYTES

LABELS_FILE = "labels.csv"

_BAG_FILE = re.compile(r".*\.(mcap|db3|bag|zstd)|metadata\.yaml")
_JOINT_COLUMN = re.compile(rf"\b(?:{'|'.join(JOINT_NAMES)})_[xyz](?![a-z])")


def check_outputs(
    outputs: Iterable[Path | str | None],
    inputs: Iterable[Path | str | None],
    overwrite: bool,
    writes_yaml: bool = False,
) -> None:
    """Refuse to write files that would destroy something. Empty entries are options not given.

    A recording, a data set's labels or a YAML file may be replaced only with `overwrite`, and an
    input never. `writes_yaml` is for a command whose results are such files.
    Any other file, such as the table or video of an earlier run, may be replaced.
    """
    given = (Path(each).expanduser() for each in inputs if each)
    sources = [path for path in given if path.exists()]
    seen: set[Path] = set()
    for path in map(Path, filter(None, outputs)):
        if path.resolve() in seen:
            raise InputError(f"{path}: is named for two outputs; give each a name of its own")
        seen.add(path.resolve())
        if not path.exists():
            continue
        if any(map(path.samefile, sources)):
            raise InputError(f"{path}: is an input, and would be overwritten; choose another name")
        if not path.is_file():
            kind = "folder" if path.is_dir() else "device or pipe"
            raise InputError(f"{path}: a {kind} of that name exists already; choose another name")
        if not overwrite and (content := _irreplaceable(path, writes_yaml)):
            raise InputError(f"{path}: holds {content}; choose another name, or add --overwrite")


def _irreplaceable(path: Path, writes_yaml: bool) -> str | None:
    """What the file holds, if running a command again would not bring it back."""
    name = path.resolve().name.lower()
    if not path.stat().st_size:
        return None
    if LABELS_FILE in (name, path.name.lower()):
        return "a data set's labels"
    if _BAG_FILE.fullmatch(name) or _has_joint_columns(path):
        return "a recording"
    return "settings" if name.endswith((".yaml", ".yml")) and not writes_yaml else None


def _has_joint_columns(path: Path) -> bool:
    """Looser than the reader of skeleton files: one that it refuses is still worth keeping."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            start = file.read(MAX_LINE_BYTES)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return True  # nobody can tell what it holds
    text = re.sub(r"(?<=[a-z])[ -]+", "_", start.replace(b"\0", b"").decode("latin-1").lower())
    return len(set(_JOINT_COLUMN.findall(text))) >= 3
