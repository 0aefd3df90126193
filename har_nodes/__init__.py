"""Tell a robot what the people near it are doing.

For example:

    from har_nodes import Recognizer, load_model, read_skeletons

    recognize = Recognizer(load_model())
    for frame in read_skeletons("demo.csv"):
        for person in recognize(frame).activities:
            print(person.track, person.label, person.danger.name)
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

# On a robot, pip's libraries lie in a folder that only this package uses (docs/install.md): inside
# the package once it is installed, and beside it in a clone.
_FOLDERS = (folder / ".libraries" for folder in Path(__file__).parents[:2])
sys.path[:0] = [str(folder) for folder in _FOLDERS if folder.is_dir()]

# Imported on first use, so that `har --help` does not wait for NumPy.
_HOMES = {
    "Activity": "core.frames",
    "ActivityFrame": "core.frames",
    "Danger": "core.frames",
    "InputError": "core.errors",
    "Joint": "core.joints",
    "Observation": "core.observation",
    "Recognizer": "pipeline.recognizer",
    "SECOND": "core.frames",
    "SkeletonFrame": "core.frames",
    "State": "core.safety_state",
    "load_model": "recognition.model",
    "read_skeletons": "recordings.skeleton_files",
    "supervise": "offline.decisions",
    "write_skeletons": "recordings.skeleton_files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'har_nodes' has no attribute '{name}'")
    return getattr(import_module(f"har_nodes.{_HOMES[name]}"), name)
