"""Another tracker's joints as our twenty, by a file in `config/joints`."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import read_yaml
from har_nodes.core.frames import Array
from har_nodes.core.joints import JOINT_NAMES
from har_nodes.core.limits import MAX_PEOPLE
from har_nodes.core.named_files import find_config

_IDS = "ids_per_body"
_MAX_IDS = 10_000


@dataclass(frozen=True)
class JointMap:
    ids_per_body: int  # a point's id is this times the body, plus the joint
    sources: dict[int, list[int]]  # each of our joints is the mean of these of the tracker's

    def bodies(self, points: Iterable[tuple[int, Array]]) -> tuple[tuple[int, ...], Array]:
        """The bodies' ids and joints (bodies, 20, 3), from each point's id and position."""
        found: dict[int, Array] = {}
        for number, position in points:
            body, joint = divmod(number % 2**32, self.ids_per_body)
            if body not in found:
                if len(found) == MAX_PEOPLE:
                    raise InputError(f"more than {MAX_PEOPLE} people in one frame")
                found[body] = np.full((self.ids_per_body, 3), np.nan)
            found[body][joint] = position
        theirs = np.reshape(list(found.values()), (-1, self.ids_per_body, 3))
        ours = np.full((len(found), len(JOINT_NAMES), 3), np.nan, np.float32)
        with np.errstate(all="ignore"):
            for joint, sources in self.sources.items():
                ours[:, joint] = theirs[:, sources].mean(axis=1)
        ours[~np.isfinite(ours).all(axis=2)] = np.nan
        return tuple(found), ours


def load_joint_map(name: str) -> JointMap:
    path = find_config("joints", name, "joint map")
    content = read_yaml(path)
    ids = content.pop(_IDS, 100)
    if type(ids) is not int or not 1 <= ids <= _MAX_IDS:
        raise InputError(f"{path}: {_IDS} must be a whole number from 1 to {_MAX_IDS}, not {ids!r}")
    if not content:
        raise InputError(f"{path}: no joints: expected lines such as 'head: 26'")
    sources = {}
    for key, value in content.items():
        if key not in JOINT_NAMES:
            hint = suggest(str(key), (_IDS, *JOINT_NAMES))
            raise InputError(f"{path}: unknown key '{key}': {hint}")
        numbers = value if isinstance(value, list) else [value]
        if not numbers or not all(type(each) is int and 0 <= each < ids for each in numbers):
            raise InputError(f"{path}: {key} must be a number below {ids} or a list, not {value!r}")
        sources[JOINT_NAMES.index(key)] = numbers
    return JointMap(ids, sources)
