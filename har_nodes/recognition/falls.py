"""Who has fallen and who is on the floor, from geometry alone. `docs/falls.md` has the rules."""

import math
from collections import deque
from dataclasses import dataclass, replace

from har_nodes.core.frames import SECOND, Array, SilhouetteFrame, SkeletonFrame
from har_nodes.recognition.postures import (
    BED,
    ON_FLOOR,
    Measurement,
    Posture,
    body_parts,
    measure_silhouette,
    measure_skeleton,
)
from har_nodes.recognition.skeleton_floor import SkeletonFloor
from har_nodes.skeleton.preprocess import seen_joints

# Times are seconds, and heights are shares of the person's stature.
DROP, DROP_TIME = 0.48, 1.2  # a drop: the highest point loses this much within this time,
SHORT_DROP, SHORT_DROP_TIME = 0.36, 0.5  # or this, which a fall from a chair does too
SETTLE_TIME = 1.0  # from the drop, in which the person must be on the floor
LANDED_TIME = 0.25  # on the floor, for a drop to be a fall
DOWN_TIME = 3.0  # lying, to be down
RISEN, RISEN_TIME = 0.6, 1.0  # up again: off the floor and this high, for this long
TOPPLE = 0.14  # toppling: the head has come down this far,
TOPPLE_DOWN, TOPPLE_OUT = 0.55, 0.42  # and goes down and outward at so many statures a second
FREE_FALL = 2.5  # statures a second; nobody comes down faster
HIDDEN_TIME = 2.0  # for which someone who fell or lay, and is no longer seen, is still reported
FLOOR_JUMP = 0.2  # metres: a floor that moves this far at once was found anew, and nobody dropped
MEMORY, FLOOR_MEMORY = 5.0, 60.0  # for which a lost person is remembered, and one on the floor
REACH = 1.2  # metres from a lost person within which a new track may be them
LOOK_EVERY, LOOK_EVERY_IF_UPRIGHT = 0.09, 0.19  # between measurements
LEARN_EVERY = 0.39  # between updates of the floor that is learned from skeletons


@dataclass(frozen=True, slots=True)
class FloorState:
    """What geometry says of one person at one instant."""

    person: object  # the same for as long as it is the same person, whatever their track id
    fell: int | None  # the stamp at which their fall began
    down: int | None  # the stamp at which they had lain for DOWN_TIME
    posture: Posture  # as last seen
    off_floor: bool  # they have clearly not been on it for LANDED_TIME
    risen: bool  # they have been up for RISEN_TIME
    hidden: bool = False  # their track has ended


class _History:
    """One person's recent heights, and what followed from them."""

    def __init__(self, stamp: int, first: Measurement) -> None:
        self.first_seen = self.seen = stamp
        self.last = first
        self.was_up = False
        self.report_until = stamp  # although they are not seen
        self.state = FloorState(self, None, None, first.posture, False, False)
        self._floor: Array | None = None
        self._recent: deque[tuple[int, Measurement]] = deque()
        self._drop: tuple[int, int] | None = None  # when the latest began, and was last seen
        self._since: dict[str, int] = {}  # since when each condition has held
        self._lain = 0.0  # seconds
        self._toppled: int | None = None  # when they were last seen toppling
        self._unconfirmed = False  # whether their fall rests on that alone

    def update(self, stamp: int, now: Measurement, floor: Array | None) -> None:
        elapsed = min((stamp - self.seen) / SECOND, 1.0)
        self.seen, self.last = stamp, now
        if floor is not None and not math.isnan(now.top):
            self._watch_drop(stamp, now, floor)
        on_floor, off_floor = now.posture in ON_FLOOR, now.posture is Posture.OFF_FLOOR
        landed = self._held("on the floor", on_floor, LANDED_TIME)
        risen = self._held("up", off_floor and now.top > RISEN * now.stature, RISEN_TIME)
        # Trackers glitch on people who lie, so another posture only winds the clock back.
        if now.posture is Posture.LYING:
            self._lain = min(self._lain + elapsed, DOWN_TIME)
        else:
            self._lain = max(self._lain - elapsed, 0.0)

        # Someone who comes back into view after a fall out of sight is judged afresh.
        fell, down = None if self._unconfirmed else self.state.fell, self.state.down
        if risen:
            fell, down, self._lain, self.was_up = None, None, 0.0, True
        if fell is None and landed and self._drop:
            began, ended = self._drop
            if self._unconfirmed or self._since["on the floor"] - ended <= SETTLE_TIME * SECOND:
                fell = began
        if down is None and self._lain >= DOWN_TIME:
            down = stamp
        clear = self._held("off the floor", off_floor, LANDED_TIME)
        self.state = FloorState(self, fell, down, now.posture, clear, risen)
        self._unconfirmed &= fell is None and on_floor

    def _held(self, condition: str, holds: bool, seconds: float) -> bool:
        if not holds:
            self._since.pop(condition, None)
            return False
        return self.seen - self._since.setdefault(condition, self.seen) >= seconds * SECOND

    def _watch_drop(self, stamp: int, now: Measurement, floor: Array) -> None:
        if self._floor is not None and floor is not self._floor:
            change = floor - self._floor
            if abs(now.place @ change[:3] + change[3]) > FLOOR_JUMP:
                self._recent.clear()
        self._floor, recent = floor, self._recent
        # The last sight is kept however old: someone may fall while hidden.
        while len(recent) > 1 and stamp - recent[0][0] > (DROP_TIME + 0.01) * SECOND:
            recent.popleft()
        if now.top < RISEN * now.stature:
            for then, earlier in reversed(recent):
                quick = stamp - then <= (SHORT_DROP_TIME + 0.01) * SECOND
                if earlier.top - now.top >= (SHORT_DROP if quick else DROP) * now.stature:
                    self._drop = (then, stamp)
                    break
        if recent and now.top > recent[-1][1].top + 0.05 * now.stature:  # they caught themselves
            self._toppled = None
        recent.append((stamp, now))
        if now.may_sink_from_view and self._is_toppling(floor[:3]):
            self._toppled = stamp

    def _descent(self) -> float:
        """The share of their stature by which they have just come down."""
        tops = [each.top for _, each in self._recent]
        return (max(tops) - tops[-1]) / self.last.stature if tops else 0.0

    def _is_toppling(self, up: Array) -> bool:
        """Whether the head goes both down and outward fast. In a crouch it goes straight down."""
        if self.last.top > (1 - TOPPLE) * self.last.stature or self._descent() < TOPPLE:
            return False
        samples = [self._recent[-1]]
        for each in reversed(self._recent):
            if samples[-1][0] - each[0] >= LOOK_EVERY * SECOND:
                samples.append(each)
        if len(samples) < 3:
            return False

        def speeds(later: int, earlier: int) -> tuple[float, Array]:
            """Downward, and along the floor, in statures a second."""
            (end, last), (start, first) = samples[later], samples[earlier]
            scale = SECOND / (end - start) / self.last.stature
            step = (last.head - first.head) * scale
            return (first.top - last.top) * scale, step - (step @ up) * up

        walking = speeds(-3, -1)[1]  # someone who ducks as they walk keeps the speed they had
        for step in range(1, min(3, (len(samples) + 1) // 2)):
            # In two steps, since the top jumps down when only a trailing arm is left in view, and
            # so does a skeleton that its tracker is about to lose.
            halves = speeds(0, step)[0], speeds(step, 2 * step)[0]
            steady = all(TOPPLE_DOWN / 3 < each < FREE_FALL for each in halves)
            sinking, outward = speeds(0, 2 * step)
            thrown = min(math.hypot(*outward), math.dist(outward, walking)) > TOPPLE_OUT
            if steady and thrown and sinking > TOPPLE_DOWN:
                return True
        return False

    def miss(self, stamp: int) -> None:
        """Take a frame in which this person is not seen. Trackers often lose those who lie."""
        fell, down = self.state.fell, self.state.down
        if fell is None and self._toppled is not None and self.seen - self._toppled < SECOND // 3:
            fell, self._drop, self._unconfirmed = self.seen, (self.seen, self.seen), True
        lay = self.last.posture is Posture.LYING and self._lain >= 0.5
        if down is None and lay and self._lain + (stamp - self.seen) / SECOND >= DOWN_TIME:
            down = stamp
        self.state = FloorState(self, fell, down, self.last.posture, False, False, hidden=True)

    @property
    def has_dropped(self) -> bool:
        lately = self._drop is not None and self.seen - self._drop[1] < SETTLE_TIME * SECOND
        return lately or self.state.fell is not None

    @property
    def is_low(self) -> bool:
        state = self.state
        return state.posture in ON_FLOOR or state.fell is not None or state.down is not None

    def may_be(self, new: Measurement, stamp: int) -> bool:
        """Whether a new track may be this lost person: a fall can break a track."""
        if not math.dist(new.place, self.last.place) < REACH:
            return False
        gap, stature = (stamp - self.seen) / SECOND, self.last.stature
        if gap < 0.5 and abs(new.top - self.last.top) < 0.25 * stature:
            return True
        if new.posture in ON_FLOOR and gap < 1.5:
            return True
        low = new.posture in ON_FLOOR or new.top < RISEN * stature
        return low and (self.is_low or self._descent() > 0.1)


class FallRule:
    """Follows everyone in a stream of silhouettes, or in one of raw skeletons."""

    def __init__(self) -> None:
        self._restart(0)

    def _restart(self, stamp: int) -> None:
        self._people: dict[int, _History] = {}
        self._floor = SkeletonFloor()
        self._states: dict[int, FloorState] = {}
        self._tracks: tuple[int, ...] = ()
        self._stamp = self._next_look = self._next_learning = stamp

    def __call__(self, frame: SilhouetteFrame | SkeletonFrame) -> dict[int, FloorState]:
        """The state of each track that could be measured, or that has just fallen out of sight."""
        stamp = frame.stamp
        if stamp < self._stamp:
            self._restart(stamp)
        self._stamp = stamp
        if stamp < self._next_look and frame.tracks == self._tracks:
            return self._states
        if isinstance(frame, SilhouetteFrame):
            floor = frame.floor
            measured = {
                each.track: measure_silhouette(each, floor, self._stature(each.track))
                for each in frame.silhouettes
            }
            # Any frame may be the last before a fall hides someone, unless all are low already.
            pause = LOOK_EVERY if all(each.top < BED for each in measured.values()) else 0
        else:
            floor, measured = self._measure_skeletons(frame)
            upright = all(each.top > 0.85 * each.stature for each in measured.values())
            pause = LOOK_EVERY_IF_UPRIGHT if upright else LOOK_EVERY
        self._next_look, self._tracks = stamp + round(pause * SECOND), frame.tracks

        self._states = {}
        for track, now in measured.items():
            person = self._identify(track, now, measured)
            if now.stature < person.last.stature and person is not self._people.get(track):
                now = replace(now, stature=person.last.stature)
            self._people[track] = person
            person.update(stamp, now, floor)
            self._states[track] = person.state
        for track in self._people.keys() - measured.keys():
            self._miss(track, listed=track in frame.tracks)
        return self._states

    def _stature(self, track: int) -> float:
        return self._people[track].last.stature if track in self._people else 0.0

    def _measure_skeletons(
        self, frame: SkeletonFrame
    ) -> tuple[Array | None, dict[int, Measurement]]:
        seen_joints(frame.positions)  # refuses millimetres, or that stature would be remembered
        given, stamp = frame.floor, frame.stamp
        floor = self._floor.plane if given is None else given
        measured, people = {}, []
        everyone = body_parts(frame.positions, frame.confidence)
        for track, parts in zip(frame.tracks, everyone, strict=True):
            stature = self._stature(track)
            if given is None:
                now = self._floor.measure(parts, stature)
            else:
                now = measure_skeleton(parts, given, stature)
            if now is None:
                continue
            measured[track], person = now, self._people.get(track)
            # Someone who rolls or is dragged over the floor would pass for a walker on a wall.
            if not (person and person.was_up and person.is_low):
                people.append((track, parts, now.stature, bool(person and person.has_dropped)))
        if given is None and stamp >= self._next_learning:
            self._next_learning = stamp + round(LEARN_EVERY * SECOND)
            self._floor.learn(stamp, people)
        return floor, measured

    def _identify(self, track: int, now: Measurement, present: dict[int, Measurement]) -> _History:
        """This track's person. A young track takes over the nearest lost one that it may be."""
        own = self._people.get(track)
        if own and self._stamp - own.first_seen > SECOND:
            return own
        lost = [
            (math.dist(now.place, person.last.place), other)
            for other, person in self._people.items()
            if other not in present and person.may_be(now, self._stamp)
        ]
        return self._people.pop(min(lost)[1]) if lost else own or _History(self._stamp, now)

    def _miss(self, track: int, listed: bool) -> None:
        person = self._people[track]
        before = person.state
        person.miss(self._stamp)
        state, unseen = person.state, (self._stamp - person.seen) / SECOND
        if (before.fell, before.down) == (None, None) != (state.fell, state.down):
            person.report_until = self._stamp + round(HIDDEN_TIME * SECOND)
        if listed:  # the track goes on, with no trunk to measure
            self._states[track] = replace(state, hidden=False)
        elif self._stamp < person.report_until:
            self._states[track] = state
        elif unseen > (FLOOR_MEMORY if person.is_low else MEMORY):
            del self._people[track]
