"""Falls from depth geometry alone: a fast loss of height that ends on the floor.

The rule needs no skeleton, no colour and no model. Its numbers were set on the odd subjects of
TST Fall Detection v2; `docs/pose.md` gives its scores.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from har_nodes.core.frames import SECOND, Array, Silhouette, SilhouetteFrame

DROP, DROP_TIME = 0.85, 1.2  # the highest point loses this many metres within this many seconds,
SHORT_DROP, SHORT_DROP_TIME = 0.65, 0.5  # or these, which a fall from a chair does too
SETTLE_TIME = 1.0  # seconds from the drop in which the person must be down
DOWN_TOP, DOWN_MEAN = 1.0, 0.4  # down: the highest point and the mean height are under these
DOWN_TIME = 0.25
UP_MEAN, UP_TIME = 0.5, 1.0  # up again: above DOWN_TOP and this mean height, for this long
BODY_LENGTH = 0.6  # less than this in view is a leg behind a door, not someone on the floor
FLOOR_JUMP = 0.2  # a floor that moves this far at once was found anew, and nobody dropped
MEMORY = 5.0  # seconds for which a lost track is remembered
REACH = 1.0  # a new track on the floor this near to a lost one is the same person


@dataclass
class _Person:
    seen: int
    place: Array
    floor: Array | None = None  # that `tops` were measured from
    tops: deque[tuple[int, float]] = field(default_factory=deque)
    drop: tuple[int, int] | None = None  # when the latest drop began, and when it was last seen
    changing: int | None = None  # since when they are down, or up again after a fall
    fell: int | None = None

    def update(self, stamp: int, top: float, points: Array, floor: Array) -> None:
        middle = np.array([*points.mean(axis=0), 1], float)
        mean = middle @ floor
        if self.floor is not None and abs(middle @ self.floor - mean) > FLOOR_JUMP:
            self.tops.clear()
        self.floor = floor
        if self.fell is None:
            self._watch_drop(stamp, top)
            changed = top < DOWN_TOP and mean < DOWN_MEAN and _length(points) > BODY_LENGTH
        else:
            changed = top > DOWN_TOP and mean > UP_MEAN
        if not changed:
            self.changing = None
        elif self.changing is None:
            self.changing = stamp
        elif self.fell is not None:
            if stamp - self.changing >= UP_TIME * SECOND:
                self.fell = self.drop = self.changing = None
                self.tops.clear()
        elif (
            self.drop
            and stamp - self.changing >= DOWN_TIME * SECOND
            and self.changing - self.drop[1] <= SETTLE_TIME * SECOND
        ):
            self.fell, self.changing = self.drop[0], None

    def _watch_drop(self, stamp: int, top: float) -> None:
        # The last sight is kept however old: someone may fall while hidden.
        while len(self.tops) > 1 and stamp - self.tops[0][0] > (DROP_TIME + 0.01) * SECOND:
            self.tops.popleft()
        for then, height in reversed(self.tops):
            quick = stamp - then <= SHORT_DROP_TIME * SECOND
            if height - top >= (SHORT_DROP if quick else DROP):
                self.drop = (then, stamp)
                break
        self.tops.append((stamp, top))


def _length(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


class FallRule:
    """Says who has fallen and is still down."""

    def __init__(self) -> None:
        self._people: dict[int, _Person] = {}

    def __call__(self, frame: SilhouetteFrame) -> dict[int, int]:
        """The tracks of this frame that are down after a fall, each with the stamp of its onset."""
        self._people = {
            track: person
            for track, person in self._people.items()
            if 0 <= frame.stamp - person.seen <= MEMORY * SECOND
        }
        present = {each.track for each in frame.silhouettes}
        fallen = {}
        for each in frame.silhouettes:
            person = self._people.get(each.track) or self._take_over(each, present)
            person = self._people[each.track] = person or _Person(frame.stamp, each.centroid)
            person.seen, person.place = frame.stamp, each.centroid
            # Whoever the image's top edge cuts off is taller than they look.
            measured = each.box[1] > 0 or each.height > DOWN_TOP
            if frame.floor is not None and len(each.points) and measured:
                person.update(frame.stamp, each.height, each.points, frame.floor)
            if person.fell is not None:
                fallen[each.track] = person.fell
        return fallen

    def _take_over(self, new: Silhouette, present: set[int]) -> _Person | None:
        """The lost person whom a new, low track continues: a fall can break a track."""
        if not new.height < DOWN_TOP:
            return None
        lost = [
            (np.linalg.norm(person.place - new.centroid), track)
            for track, person in self._people.items()
            if track not in present and (person.fell is not None or _was_dropping(person))
        ]
        return self._people.pop(min(lost)[1]) if lost and min(lost)[0] < REACH else None


def _was_dropping(person: _Person) -> bool:
    heights = [height for _, height in person.tops]
    return bool(heights) and max(heights) - heights[-1] > SHORT_DROP / 2
