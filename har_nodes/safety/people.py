"""People are conserved: whoever goes out of sight is still there until they are seen to leave.

Tracks end and begin all the time, so this file decides which of them are the same person. A hidden
person is released in three ways only: their whole hiding place is seen to be free, a new track
comes out of it, or an operator resets.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np

from har_nodes.core.frames import Array, Camera
from har_nodes.core.limits import MAX_PEOPLE
from har_nodes.safety.person import Detection, Key, Person, centre_of
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.view import View, floor_axes, pixels_of

PATCHES = "patches"  # the kind of source for what differs from the empty cell, and has no track
_SAME_PLACE = 0.6  # metres between the centres of two tracks of one person
_APART = 0.9  # metres at which two tracks are two people
_SIDE_BY_SIDE = 0.35  # the same, if one camera sees both of them whole
_FARTHER = 0.6  # metres by which a track that stands in for another may be farther from the robot
_BREAK = 0.55  # seconds unseen after which the tracker may have given an id to someone else
_ELSEWHERE = 0.5  # metres from its last place at which such an id is taken for someone else
_LEAP = 1.5  # metres between two frames, past which a patch's id has gone to another patch
#: Seconds for which a patch may be noise, by whether the camera moves and the patch lacks readings.
_FLICKER = {(False, False): 0.25, (False, True): 0.55, (True, False): 0.45, (True, True): np.inf}
_TALLER_THAN_NOISE, _GLIMPSE = 0.4, 0.15  # metres of a measured surface, and seconds that will do
_NOISE_TRAVELS = 0.5  # metres; a patch that has come farther is no noise, however brief
_SCRAP = 0.35  # seconds within which a doubtful track of a base's camera leaves nobody behind
_DOUBTFUL = 0.5  # a track with less confidence may be a thing
_EDGE = 0.4  # metres from the edge of the view within which a new track has come from outside
_NEXT_STEPS = 0.8  # metres for which someone who leaves the view is taken to keep their heading
_RETURNS_WITHIN = 1.0  # metres from where someone vanished, with no depth to tell more
_BEHIND = 0.35  # metres back along the way that someone took before they vanished
_WALKS_BY_A_BASE = 0.45  # metres in a second; from a base, people who stand seem to drift too
_FOLLOWED_ON_A_BASE = 2.0  # metres; from a base, no wall bounds what is hidden
#: A skeleton tracker's view, since it does not tell the real one: a Kinect v1's, the narrowest.
_USUAL_CAMERA, _USUAL_RANGE = Camera(640, 480, 585.0, 585.0, 319.5, 239.5), 4.5


class People:
    """Everyone whom a camera sees, and everyone who vanished and may still be there."""

    def __init__(self, settings: SafetySettings, stop_distance: float) -> None:
        """`stop_distance` is for someone of whom nothing is known; NaN with no robot described."""
        self.seen: dict[Key, Person] = {}
        self.hidden: list[Person] = []
        #: Ended tracks that left nobody behind, with whoever carries on for each, if anyone does.
        self.released: dict[Key, Person | None] = {}
        self._speed, self._stop_distance = settings.human_speed, stop_distance
        self._moving = settings.camera_motion == "moving"
        self._just_vanished: list[Person] = []  # no depth image has been checked for them yet

    def observe(
        self,
        camera: str,
        kind: str,
        found: Iterable[Detection],
        make: Callable[[Key], Person],
        now: float,
        views: Sequence[View],
    ) -> list[Person]:
        """Take what one source measures now, in the fixed frame. Gives those whose track ended."""
        measured = {(camera, each.track): each for each in found if len(each.points)}
        for key, measurement in measured.items():
            person = self.seen.get(key) or self._appear(make(key), measurement, now, views)
            person.measure(kind, measurement, now)
            person.credible = person.credible or self._is_more_than_a_flicker(person, now)
        ended = []
        for key, person in list(self.seen.items()):
            if key[0] == camera and key not in measured:
                person.parts.pop(kind, None)
                if not person.parts:
                    ended.append(self.seen.pop(key))
        self._tell_apart(camera)
        ended = [person for person in ended if not self._is_accounted_for(person)]
        self._take_over()
        return ended

    def break_tracks(self, camera: str, found: Iterable[Detection], now: float) -> list[Person]:
        """End the tracks that may be someone else now: they are elsewhere after a gap, or leap."""
        ended = []
        for each in found:
            if (person := self.seen.get((camera, each.track))) and len(each.points):
                moved = person.distance_to(centre_of(each.points))
                leapt = moved > _LEAP and not person.tracked
                if leapt or (now - person.seen > _BREAK and moved > _ELSEWHERE):
                    ended.append(self.seen.pop(person.key))
        return [person for person in ended if not self._is_accounted_for(person)]

    def vanish(self, person: Person, view: View | None, to_camera: Array) -> None:
        """Keep someone whose track has ended. `view` is their camera's, if it has depth."""
        if view is not None and view.floor is not None:
            from har_nodes.safety.hiding import HidingPlace  # it needs OpenCV

            farthest = _FOLLOWED_ON_A_BASE if self._moving else np.inf
            floor = view.floor @ to_camera
            person.hiding_place = HidingPlace(person.points, floor, person.seen, farthest)
            self._just_vanished.append(person)
        elif self._is_far(person) and _walks_out_of_view(person, to_camera):
            return
        person.hidden = True
        self.hidden.append(person)
        if len(self.hidden) > MAX_PEOPLE:  # the nearest are what limit the robot
            self.hidden = sorted(self.hidden, key=lambda each: each.separation)[:MAX_PEOPLE]

    def look(self, camera: str, view: View, views: Sequence[View], now: float) -> None:
        """Update every hiding place after `camera` has given a new `view`, one of `views`."""
        for person in list(self.hidden):
            first = person in self._just_vanished
            if person.hiding_place is None or (first and person.key[0] != camera):
                continue
            stays = person.hiding_place.update(views, now, self._speed)
            if not stays:
                self._note_released(person.key, None)
            if first:
                self._just_vanished.remove(person)
                stays = stays and not (self._has_left(person, view) or self._is_thing(person, view))
            if not stays:
                self.hidden.remove(person)

    def forget_hidden(self) -> list[Person]:
        """An operator vouches that nobody is out of sight. Gives those who were thought to be."""
        forgotten, self.hidden, self._just_vanished = self.hidden, [], []
        return forgotten

    def _appear(
        self, person: Person, measurement: Detection, now: float, views: Sequence[View]
    ) -> Person:
        """Start a new track, noting as its `claim` which hidden person it may be.

        That person stays hidden until `_take_over` is sure, unless the same id is back at once.
        """
        centre = centre_of(measurement.points)
        from_outside = bool(views) and not _well_in_view(centre, person.up, views)

        def fits(hidden: Person) -> bool:
            place = hidden.hiding_place
            if hidden.frame_id != person.frame_id:
                return False
            if from_outside and (hidden.centre - centre) @ hidden.heading > _BEHIND:
                return False  # someone else, who follows them in
            if hidden.distance_to(centre) < _RETURNS_WITHIN and (place is None or place.at_edge):
                return True
            if from_outside and hidden.distance_to(centre) > _RETURNS_WITHIN:
                return False  # someone else, who has just come into view beside the hiding place
            return place is not None and place.touches(measurement.points, now, self._speed)

        fitting = sorted(filter(fits, self.hidden), key=lambda each: each.distance_to(centre))
        same = next((each for each in fitting if each.key == person.key), None)
        if same and now - same.seen < _BREAK and same.distance_to(centre) < _RETURNS_WITHIN:
            self._release(same)
            person, same.hidden, same.hiding_place = same, False, None
        elif fitting:
            claimed = [each.claim for each in self.seen.values() if each.key[0] == person.key[0]]
            person.credible = True
            person.claim = min(fitting, key=lambda each: each in claimed)
        self.seen[person.key] = person
        self.released.pop(person.key, None)
        return person

    def _is_more_than_a_flicker(self, person: Person, now: float) -> bool:
        lasted = now - person.since
        if person.tracked or lasted > _FLICKER[self._moving, person.guessed]:
            return True
        large = not (self._moving or person.guessed) and person.height > _TALLER_THAN_NOISE
        return (large and lasted > _GLIMPSE) or person.travel > _NOISE_TRAVELS

    def _tell_apart(self, camera: str) -> None:
        """Note which tracks are far enough apart to be two people. That holds from then on."""
        for one, other in combinations(self.seen.values(), 2):
            known = other.key in one.others and one.key in other.others
            if not known and camera in (one.key[0], other.key[0]):
                side_by_side = one.key[0] == other.key[0] and one.whole and other.whole
                if one.gap(other) > (_SIDE_BY_SIDE if side_by_side else _APART):
                    one.others.add(other.key)
                    other.others.add(one.key)

    def _twins(self, person: Person, within: float) -> list[Person]:
        """The tracks that may be this same person: another camera's, or a part of their body."""
        near = (each for each in self.seen.values() if person.gap(each) < within)
        twins = (each for each in near if each is not person and each.key not in person.others)
        return sorted(twins, key=person.gap)

    def _is_accounted_for(self, ended: Person) -> bool:
        """Whether a track that has ended leaves nobody behind who is not counted already."""
        everyone = [*self.seen.values(), *self.hidden]
        claim = ended.claim if ended.claim in self.hidden else None
        # A base sees a new scene in every frame, so a scrap at the image's edge proves little.
        scrap = self._moving and ended.seen - ended.since < _SCRAP
        scrap = scrap and ended.confidence < _DOUBTFUL and not ended.danger
        # A track that is much farther from the robot cannot stand in for this one.
        farthest = ended.separation + _FARTHER
        twins = (each for each in self._twins(ended, _APART) if not each.separation > farthest)
        twin = next(twins, None)
        if twin and twin.claim and not claim and ended.since < twin.since:
            # The twin is this person, who is not the hidden one if they came in separately.
            came_separately = ended.whole or ended.since > twin.claim.seen
            twin.claim = None if came_separately else twin.claim
        if (scrap or not ended.credible) and not claim:
            return True
        if twin:
            twin.continue_from(ended)
            self._note_released(ended.key, twin)
            for each in everyone:
                if ended.key in each.others and each is not twin:
                    each.others.add(twin.key)
            if claim and twin.since >= ended.since:
                twin.claim = twin.claim or claim
            return True
        if claim:  # only a glimpse of someone who is hidden
            claim.continue_from(ended)
            if claim.hiding_place:
                claim.hiding_place.add(ended.points, ended.seen)
            else:
                claim.points = np.concatenate([claim.points, ended.points])[-1000:]
        return claim is not None

    def _take_over(self) -> None:
        """Release the hidden people whose new track has proved to be a person of its own."""
        for person in self.seen.values():
            if person.claim and person.is_taller_than(person.claim):
                person.claim = None
            if person.claim and person.whole and person.claim in self.hidden:
                rank = person.since, person.key
                alone = all((t.since, t.key) > rank for t in self._twins(person, _SAME_PLACE))
                if alone and person.is_as_tall_as(person.claim):
                    person.continue_from(person.claim)
                    self._release(person.claim)
                    person.claim = None

    def _note_released(self, key: Key, successor: Person | None) -> None:
        self.released[key] = successor
        if len(self.released) > MAX_PEOPLE:
            del self.released[next(iter(self.released))]

    def _release(self, person: Person) -> None:
        self.hidden.remove(person)
        if person in self._just_vanished:
            self._just_vanished.remove(person)

    def _is_far(self, person: Person) -> bool:
        """Whether they are outside the stop distance, as they are if either figure is NaN."""
        return not (person.separation <= self._stop_distance or person.in_keep_out or person.danger)

    def _has_left(self, person: Person, view: View) -> bool:
        """Whether they walked out of the view, outside the stop distance and not heading into it.

        A base also drives past people who stand still, and those stay where they are.
        """
        assert person.hiding_place
        walks = not self._moving or person.walked > _WALKS_BY_A_BASE
        comes = (
            not self._moving and person.separation - _closing(person, view) <= self._stop_distance
        )
        return person.hiding_place.at_edge and walks and self._is_far(person) and not comes

    def _is_thing(self, person: Person, view: View) -> bool:
        """Whether a base's tracker has had a second look, and takes it for a thing after all."""
        doubtful = person.tracked and person.confidence < _DOUBTFUL and self._moving
        return doubtful and self._is_far(person) and view.still_shows(person.points)


def _closing(person: Person, view: View) -> float:
    """By how many metres their next steps bring them nearer to the robot."""
    if not len(view.robot.radii):
        return 0.0
    places = person.centre + np.outer([0, _NEXT_STEPS], person.heading)
    before, after = view.robot.moved(view.pose).distance(places)
    return float(before - after)


def _well_in_view(centre: Array, up: Array, views: Sequence[View]) -> bool:
    around = centre + _EDGE * np.concatenate([axes := floor_axes(up), -axes])
    return bool(np.any([view.locate(around)[1] for view in views], axis=0).all())


def _walks_out_of_view(person: Person, to_camera: Array) -> bool:
    """With skeletons alone: whether their next stride takes them out of a usual tracker's view."""
    start, end = person.trail[0][1], person.centre
    walked = float(np.linalg.norm(end - start))
    if walked < 0.15:  # less is noise
        return False
    ahead = to_camera[:3] @ np.append(end + (end - start) * 0.6 / walked, 1)
    return bool(ahead[2] > _USUAL_RANGE or not pixels_of(_USUAL_CAMERA, ahead[None])[1][0])
