"""What the pages keep from one run to the next, in a folder that only its user can read."""

import hashlib
import json
import logging
import os
import secrets
from pathlib import Path
from typing import Any

from har_nodes.core.files import atomic, state_dir

log = logging.getLogger(__name__)


def private_folder() -> Path:
    folder = state_dir() / "pages"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def recall(name: str) -> dict[str, Any]:
    """What was remembered under this name, or nothing."""
    try:
        return dict(json.loads(_file(name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def remember(name: str, content: dict[str, Any]) -> None:
    """A page still works where this fails, as on a read-only home folder."""
    try:
        with atomic(_file(name)) as draft:
            draft.write_text(json.dumps(content))
    except (OSError, ValueError) as error:
        log.warning("the page's address and keys may differ next time: %s", error)


def new_secret() -> str:
    return secrets.token_urlsafe(12)


def _file(name: str) -> Path:
    return private_folder() / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.json"
