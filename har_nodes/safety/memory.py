"""The file in which the empty cell outlives a restart, and is kept with an incident."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.core.frames import Camera
from har_nodes.safety.empty_cell import EmptyView

FORMAT_VERSION = 1
_IMAGES = ("depth", "nearest", "reliable", "robot")
_MAX_BYTES = 2**24  # unpacked; a camera takes about 0.2 MB


def save_empty_cell(path: Path, views: Mapping[str, EmptyView]) -> None:
    """Write each camera's view of the empty cell, by the camera's name."""
    cameras = [[name, view.frame_id, astuple(view.camera)] for name, view in views.items()]
    description = json.dumps({"format_version": FORMAT_VERSION, "cameras": cameras})
    arrays = {
        f"{image}_{index}": getattr(view, image)
        for index, view in enumerate(views.values())
        for image in _IMAGES
    }
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, description=description, **arrays)


def load_empty_cell(path: Path) -> dict[str, EmptyView]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise ValueError("it is too large")
        with np.load(path) as saved:
            description = json.loads(saved["description"].item())
            if description["format_version"] > FORMAT_VERSION:
                raise ValueError("it is from a later release")
            views = {}
            for index, (name, frame_id, lens) in enumerate(description["cameras"]):
                camera = Camera(*lens)
                images = [saved[f"{image}_{index}"] for image in _IMAGES]
                if {each.shape for each in images} != {(camera.height, camera.width)}:
                    raise ValueError("its images are damaged")
                views[name] = EmptyView(frame_id, camera, *images)
            return views
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a saved empty cell: {error}") from None
