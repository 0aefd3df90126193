"""Whether the cameras agree about where people are. If not, a pose in the robot file is wrong.

They disagree when one sees someone where another sees only air, or when both follow one walker
along paths that lie apart. Two people who are each seen by one camera are neither: the other camera
has them out of view, or behind something.
"""

from collections.abc import Mapping

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.safety.merging.identity import Identity
from har_nodes.safety.merging.matching import Matcher
from har_nodes.safety.merging.sighting import Sighting
from har_nodes.safety.view import View, tolerance

_EVERY = 0.29  # seconds between the checks of each camera's people
_LIMIT = 5  # checks by which disagreement must outnumber agreement: a second and a half
_RANGE = 6.0  # metres within which depth is accurate enough
_APART = 0.25  # metres between two cameras' places for one person
_WALKS = 0.4  # m/s
_WHOLE = 0.7  # the share of a body that must show
_TOGETHER = 0.25  # seconds within which two cameras' sightings can be compared
_HEAD = 0.3  # metres down from the highest point


class Agreement:
    def __init__(self) -> None:
        #: Each pair of cameras that disagree, and where the first of them saw someone.
        self.conflicts: dict[tuple[str, str], Array] = {}
        self._counts: dict[tuple[str, str], int] = {}
        self._checked: dict[str, float] = {}

    def check(
        self,
        camera: str,
        matcher: Matcher,
        others: Mapping[str, tuple[float, View] | None],
        time: float,
    ) -> None:
        """Compare this camera's people with the `others`, and with the timed depth that they have.

        A conflict stands until the two cameras agree again, since it does not leave with a person.
        """
        if not others or time - self._checked.get(camera, -np.inf) < _EVERY:
            return
        self._checked[camera] = time
        people = [
            (each, seen)
            for each in matcher.everyone
            if (seen := each.sightings.get(camera))
            if seen.share > _WHOLE and seen.track.confidence > 0.5
        ]
        solid = {who: seen.surface[::2] for who, seen in people if seen.surface is not None}
        points = np.array(list(solid.values()))
        velocities = np.array([matcher.velocity(who) for who in solid])[:, None]
        for other, depth in others.items():
            missing: set[Identity] = set()
            if depth and solid:
                in_air = _in_air(points + velocities * (depth[0] - time), depth[1])
                missing = {who for who, gone in zip(solid, in_air, strict=True) if gone}
            votes = {
                who: 1 if who in missing else _vote(who, seen, who.sightings.get(other))
                for who, seen in people
            }
            self._tally((camera, other), votes, matcher)

    def forget(self) -> None:
        self.conflicts, self._counts = {}, {}

    def _tally(self, pair: tuple[str, str], votes: dict[Identity, int], matcher: Matcher) -> None:
        """Each check counts one up or one down, as most of its votes say."""
        total = sum(votes.values())
        count = self._counts.get(pair, 0) + (total > 0) - (total < 0)
        self._counts[pair] = min(max(count, 0), _LIMIT)
        if count >= _LIMIT and pair not in self.conflicts:
            self.conflicts[pair] = matcher.position(max(votes, key=votes.__getitem__))
        elif count <= 0:
            self.conflicts.pop(pair, None)


def _in_air(surfaces: Array, view: View) -> list[bool]:
    """Which people (n, points, 3) are in view, in space that is seen to be free."""
    pixels, inside, depth = view.locate(surfaces.reshape(-1, 3))
    inside &= depth < _RANGE
    free = inside & (view.depth.take(pixels) > depth + tolerance(depth))
    shown, air = (each.reshape(len(surfaces), -1).sum(axis=1) for each in (inside, free))
    return list((shown > 0.7 * surfaces.shape[1]) & (air > 0.8 * shown))


def _vote(who: Identity, one: Sighting, other: Sighting | None) -> int:
    """1 if two cameras put this person in different places, -1 if in the same, 0 if unclear."""
    if other is None or other.share <= _WHOLE or abs(one.time - other.time) > _TOGETHER:
        return 0
    walked = who.velocity * (one.time - other.time)
    apart = abs(one.place - other.place - walked)
    if apart < 0.8 * _APART:
        return -1
    # Two who stand close can hide each other, and a cart that someone pushes shifts their centre.
    walks = abs(who.velocity) > _WALKS and not who.parts
    return int(apart > _APART and walks and _heads_apart(one, other) > _APART / 2 + abs(walked))


def _heads_apart(one: Sighting, other: Sighting) -> float:
    heads = []
    for track in (one.track, other.track):
        heights = track.points @ track.up
        heads.append(track.points[heights > heights.max() - _HEAD].mean(axis=0))
    return float(np.linalg.norm(heads[0] - heads[1]))
