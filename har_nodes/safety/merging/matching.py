"""Matches each camera's tracks to the cell's people, anew in every frame.

A tracker's id is only a hint, so that the other cameras put right a swap in one of them.
"""

import math
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.limits import MAX_PEOPLE
from har_nodes.safety.merging.identity import NO_MATCH, Identity
from har_nodes.safety.merging.sighting import Sighting, sightings_of
from har_nodes.safety.person import Key, Person
from har_nodes.safety.view import floor_axes

_LASTS = 0.19  # seconds for which someone new must be seen before they get an id
_REMEMBERED = 5.0  # seconds for which an id waits for someone who is out of sight
_SAME_BODY = 0.35  # metres within which two tracks are taken for one body
_LIMB = 0.7  # and within which a small one is taken for a limb
_KNOWN_APART = 2.0  # seconds after which two who meet are only passing each other
PERSON_SIZED = 0.4  # the tracker's confidence in what has at least a person's size


class Matcher:
    def __init__(self, lone_camera: bool) -> None:
        """With a `lone_camera`, someone new gets their track's id if that is still unused."""
        self.everyone: list[Identity] = []
        self.by_track: dict[Key, Identity] = {}  # with the last track of those out of sight
        self._axes, self._frame_id = np.eye(3), ""
        self._lone_camera, self._last_id = lone_camera, 0

    def observe(
        self,
        camera: str,
        tracks: Sequence[Person],
        origin: Array,
        time: float,
        hidden: Collection[Person],
    ) -> None:
        """Take all of a camera's tracks, as measured at `time` from its `origin` (3,)."""
        if tracks:
            self._level(max(tracks, key=lambda each: each.since))
        for identity in self.everyone:
            identity.sightings.pop(camera, None)
            identity.parts.pop(camera, None)
        sightings = list(sightings_of(tracks, self._axes, origin, time))
        for sighting in sorted(self._match(sightings, time), key=lambda each: -each.share):
            self._start(camera, sighting)
        self._join_doubles(time)
        for each in self.everyone:
            if not each.id and _is_someone(each):
                each.id = self._new_id(each.keys.get(camera))
        kept = [each for each in self.everyone if _is_kept(each, time, hidden)]
        self.everyone = sorted(kept, key=lambda each: not each.sightings)[: 2 * MAX_PEOPLE]
        self.by_track = {each.last.key: each for each in self.everyone if each.last}
        self.by_track |= {track.key: each for each in self.everyone for track in each.tracks}

    def position(self, identity: Identity) -> Array:
        """Their centre (3,) in the fixed frame."""
        return (identity.place.real, identity.place.imag, identity.level) @ self._axes

    def velocity(self, identity: Identity) -> Array:
        return (identity.velocity.real, identity.velocity.imag, 0.0) @ self._axes

    def _new_id(self, key: Key | None) -> int:
        own = key[1] if key and self._lone_camera else 0
        self._last_id = own if self._last_id < own < 2**31 else self._last_id + 1
        return self._last_id

    def _level(self, track: Person) -> None:
        """Follow a change of the fixed frame, or of what is known about which way is up."""
        if track.frame_id != self._frame_id:
            self.everyone, self._frame_id = [], track.frame_id
            self._axes = np.vstack([floor_axes(track.up), track.up])
        elif track.up @ self._axes[2] < math.cos(math.radians(10)):
            axes = np.vstack([floor_axes(track.up), track.up])
            for each in self.everyone:
                x, y, each.level = (axes @ self.position(each)).tolist()
                each.place, each.velocity = complex(x, y), 0j
            self._axes = axes

    def _match(self, sightings: list[Sighting], time: float) -> list[Sighting]:
        """Pair sightings with people, the best fits first. Gives those that fit nobody."""
        pairs = []
        for who in self.everyone:
            reach = who.reach(time)
            pairs += [(who.cost(s), s, who) for s in sightings if abs(s.place - who.place) < reach]
        left, taken = list(sightings), set()
        for cost, sighting, who in sorted(pairs, key=lambda pair: pair[0]):
            if cost < NO_MATCH and sighting in left and who not in taken:
                who.follow(sighting)
                left.remove(sighting)
                taken.add(who)
        return left

    def _start(self, camera: str, sighting: Sighting) -> None:
        """What fits nobody is a part of someone near it, or else someone new."""
        within = _SAME_BODY if sighting.is_a_body else _LIMB
        seen = (each for each in self.everyone if each.sightings)
        nearest = min(seen, key=lambda each: abs(each.place - sighting.place), default=None)
        if nearest and abs(nearest.place - sighting.place) < within:
            nearest.parts.setdefault(camera, []).append(sighting.track)
        else:
            new = Identity(sighting.place, sighting.level, sighting.time, since=sighting.time)
            new.follow(sighting)
            self.everyone.append(new)

    def _join_doubles(self, time: float) -> None:
        """Two who stand in one place are one, unless some camera sees both of them whole."""
        seen = sorted((each for each in self.everyone if each.sightings), key=lambda e: e.since)
        for older, newer in combinations(seen, 2):
            if abs(older.place - newer.place) > _LIMB or not (older.sightings and newer.sightings):
                continue
            if _are_one(older, newer, time):
                older.absorb(newer)
                self.everyone.remove(newer)


def _are_one(older: Identity, newer: Identity, time: float) -> bool:
    both = older.sightings.keys() & newer.sightings.keys()
    if any(older.sightings[each].is_a_body and newer.sightings[each].is_a_body for each in both):
        return False
    if both and time - newer.since > _KNOWN_APART:
        return False
    is_a_body = newer.id or any(each.is_a_body for each in newer.sightings.values())
    return abs(older.expected(time) - newer.expected(time)) < (_SAME_BODY if is_a_body else _LIMB)


def _is_someone(identity: Identity) -> bool:
    """Whether they get an id: at once if they are plainly a person or in danger, or else later."""
    tracks = [each.track for each in identity.sightings.values()]
    lasted = identity.time - identity.since >= _LASTS
    whole = any(each.share > 0.8 for each in identity.sightings.values())
    sure = whole and any(each.confidence > PERSON_SIZED for each in tracks)
    likely = lasted and any(each.confidence >= PERSON_SIZED for each in tracks)
    return sure or likely or any(each.danger for each in tracks)


def _is_kept(identity: Identity, time: float, hidden: Collection[Person]) -> bool:
    if identity.sightings or identity.parts:
        return True
    return bool(identity.id) and (time - identity.time < _REMEMBERED or identity.last in hidden)
