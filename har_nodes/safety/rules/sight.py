"""Whether the cameras can see the zones that rules watch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import move
from har_nodes.safety.rules.rulebook import Rule
from har_nodes.safety.view import View

_ANKLE, _HEAD = 0.15, 1.7  # metres above the floor, between which a person shows
_STEPS = 12  # points along each side of a shape
_SQUARE = 0.05  # metres, the side of a square of the floor whose points count as one place
_TOLERATED = 0.1  # share of a zone that may be unseen, such as a corner, with no warning


def unseen_zones(
    rules: Iterable[Rule], zones: Mapping[str, Volume], views: Sequence[View], hand_reach: float
) -> Iterator[str]:
    """A warning for each rule whose zone is partly blind. The floor is that of the first view."""
    for rule in rules:
        if rule.zone in zones:
            # A rule on hands does not need the inside of a bin, since it also watches the rim.
            share = _unseen_share(zones[rule.zone], views, hand_reach if rule.hands else 0.0)
            if share > _TOLERATED:
                yield (
                    f"rule '{rule.name}' can miss someone, since {share:.0%} of zone "
                    f"'{rule.zone}' is not seen"
                )


def _unseen_share(zone: Volume, views: Sequence[View], above: float) -> float:
    """The share of its ground plan where nobody would show, in the zone or so far `above` it."""
    first, points = views[0], _points_in(zone)
    assert first.floor is not None
    level = first.pose[2, 3] - first.floor[3]
    points[:, 2] = np.maximum(points[:, 2], level + _ANKLE)
    points = points[points[:, 2] <= max(level + _HEAD, points[:, 2].min())]
    seen, filled = np.zeros(len(points), bool), first.in_robot(points)
    for view in views:
        _, free, solid = view.probe(points)
        seen |= free | view.probe(points + np.array([0, 0, above]))[1]
        filled |= solid
    places = np.round(points[:, :2] / _SQUARE).astype(int)
    shown, with_room = (len(np.unique(places[each], axis=0)) for each in (seen, seen | ~filled))
    return 1 - shown / with_room if with_room else 0.0


def _points_in(zone: Volume) -> Array:
    """Points (n, 3) that are spread evenly through each shape, however thin it is."""
    cube = (np.indices((_STEPS,) * 3).reshape(3, -1).T + 0.5) / _STEPS - 0.5
    boxes = zone.sizes + 2 * zone.radii[:, None]
    points = np.concatenate(
        [move(*each) for each in zip(zone.poses, cube * boxes[:, None], strict=True)]
    )
    return points[zone.contains(points, 1e-6)]
