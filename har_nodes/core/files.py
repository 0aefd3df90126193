"""Finding the package's own files, reading YAML and writing atomically."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from har_nodes.core.errors import InputError
from har_nodes.core.limits import MAX_CONFIG_BYTES

_PACKAGE = Path(__file__).resolve().parents[1]


def resource(name: str) -> Path:
    """A path under `config/` or `msg/`: inside the package if installed, beside it in a clone."""
    return (_PACKAGE if (_PACKAGE / "config").is_dir() else _PACKAGE.parent) / name


def cache_dir() -> Path:
    """Where this user's downloads and extracted frames are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rgbd_har"


def state_dir() -> Path:
    """Where this user's latches, incidents and page addresses are kept."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "rgbd_har"


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML file; an empty file gives an empty one."""
    import yaml

    class Loader(yaml.SafeLoader):
        def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
            # PyYAML silently keeps the last of two equal keys, though one of them is a mistake.
            node, seen = super().compose_mapping_node(anchor), set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{path}, line {line}: '{key.value}' is there twice")
                seen.add(str(key.value))
            return node

    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path}: larger than {MAX_CONFIG_BYTES >> 20} MB")
        content = yaml.load(path.read_bytes(), Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError) as error:  # such as a 13th month
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return content or {}


@contextmanager
def naming_write_errors(target: Path) -> Iterator[None]:
    """Make the error of a full disk, which Python raises with no file name, name `target`."""
    try:
        yield
    except OSError as error:
        unnamed = not error.filename or f".{target.name}." in str(error.filename)  # or a draft
        if unnamed and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = str(target)
        raise


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it becomes `target` only if all goes well."""
    try:
        staging = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    except OSError as error:
        raise InputError(f"{target}: cannot write there: {error.strerror}") from None
    try:
        with naming_write_errors(target):
            draft = staging / target.name
            yield draft
            for file in draft.iterdir() if draft.is_dir() else [draft]:
                with file.open("rb") as written:
                    os.fsync(written.fileno())
            draft.replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
