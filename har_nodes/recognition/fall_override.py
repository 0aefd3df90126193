"""Corrects the model's labels by what geometry shows, so that nobody on the floor is missed."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from har_nodes.core.frames import (
    SECOND,
    UNKNOWN,
    Activity,
    ActivityFrame,
    Danger,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.recognition.falls import FallRule, FloorState
from har_nodes.recognition.postures import ON_FLOOR, Posture

FALL, DOWN = "fall", "down"
MAX_AGE = SECOND // 2  # older geometry says nothing about a frame of labels
HISTORY = 300  # frames by which the labels may trail the geometry
#: How long a model's fall stands before geometry may withdraw it. A faller has landed by then,
#: and the supervisor, which latches after a second of danger, has not yet latched.
VETO_AFTER = SECOND * 7 // 10
#: How long after a model's fall has ended someone who reaches the floor still counts as fallen.
LANDING = 2 * SECOND


@dataclass(frozen=True, slots=True)
class _Findings:
    stamp: int
    confidence: dict[int, float]  # each track of the frame, and how sure it is to be a person
    states: dict[int, FloorState]


class _Stream:
    """The fall rule on one kind of frame, with what it found in the latest ones."""

    def __init__(self) -> None:
        self._rule = FallRule()
        self._findings: deque[_Findings] = deque(maxlen=HISTORY)

    def observe(self, frame: SilhouetteFrame | SkeletonFrame, confidence: dict[int, float]) -> None:
        if self._findings and frame.stamp < self._findings[-1].stamp:
            self._findings.clear()
        self._findings.append(_Findings(frame.stamp, confidence, self._rule(frame)))

    def at(self, stamp: int) -> _Findings:
        for each in reversed(self._findings):
            if each.stamp <= stamp:
                return each if stamp - each.stamp <= MAX_AGE else _NOTHING
        return _NOTHING


_NOTHING = _Findings(0, {}, {})


@dataclass(slots=True)
class _ModelFall:
    """A fall that the model reported, and what geometry has made of it."""

    activity: Activity
    first_said: int
    last_said: int
    landed: bool = False
    withdrawn: bool = False


class FallOverride:
    """Give it every frame of silhouettes and raw skeletons, and it completes each frame of labels.

    Whatever the model says, someone who fell is `fall` until they are up again, and anyone else
    who has lain on the floor for three seconds is `down`. A model's fall is withdrawn if the person
    is seen not to be on the floor. A silhouette with no label becomes `unknown`. The result is the
    same however far the labels trail.
    """

    def __init__(self, danger_of: Callable[[str], Danger]) -> None:
        self.danger_of = danger_of
        self._silhouettes, self._skeletons = _Stream(), _Stream()
        self._model_falls: WeakKeyDictionary[object, _ModelFall] = WeakKeyDictionary()
        self._said: dict[int, Activity] = {}
        self._stamp = 0

    def observe(self, frame: SilhouetteFrame | SkeletonFrame) -> None:
        """Take a frame. Those of a stamp must come before its labels."""
        if isinstance(frame, SkeletonFrame):
            self._skeletons.observe(frame, dict.fromkeys(frame.tracks, 1.0))
        else:
            confidence = {each.track: each.confidence for each in frame.silhouettes}
            self._silhouettes.observe(frame, confidence)

    def complete(self, frame: ActivityFrame) -> ActivityFrame:
        """`frame`, corrected by the geometry of its stamp, or of just before."""
        stamp = frame.stamp
        said = self._said if stamp >= self._stamp else {}
        silhouettes, skeletons = self._silhouettes.at(stamp), self._skeletons.at(stamp)
        labels = {each.track: each for each in frame.activities}
        for track in silhouettes.confidence:
            if track not in labels:
                labels[track] = self._unknown(track, stamp)
        for track in {**silhouettes.states, **skeletons.states}:
            from_depth, from_joints = silhouettes.states.get(track), skeletons.states.get(track)
            if from_joints and from_joints.hidden and silhouettes is not _NOTHING:
                from_joints = None  # joints go astray at the edge of the view, and depth does not
            if from_depth and from_joints:
                state = _joined(from_depth, from_joints)
            elif only := from_depth or from_joints:
                state = only
            else:
                continue
            sure = silhouettes.confidence.get(track, 1.0)
            if label := self._correct(track, labels.get(track), state, sure, stamp):
                labels[track] = label
        self._stamp = stamp
        self._said = {
            track: _following(said.get(track), each, stamp) for track, each in labels.items()
        }
        return ActivityFrame(stamp, frame.frame_id, tuple(self._said.values()))

    def _correct(
        self, track: int, label: Activity | None, state: FloorState, sure: float, stamp: int
    ) -> Activity | None:
        says_fall = label is not None and label.label.startswith(FALL)
        reported = self._follow_model(label if says_fall else None, state, stamp)
        if state.fell is not None:
            label = Activity(track, FALL, sure, self.danger_of(FALL), state.fell)
        elif reported and reported.landed:
            label = replace(reported.activity, track=track)
        elif state.down is not None:
            label = Activity(track, DOWN, sure, Danger.DANGER, state.down)
        elif reported and reported.withdrawn and says_fall:
            label = self._unknown(track, stamp)
        # A danger file may make light of falls, but not of lying on the floor.
        return replace(label, danger=Danger.DANGER) if label and state.down is not None else label

    def _follow_model(
        self, said: Activity | None, state: FloorState, stamp: int
    ) -> _ModelFall | None:
        """The model's fall of this person, if one is still open. `said` is this frame's."""
        fall = self._model_falls.get(state.person)
        if said:
            if fall is None or not (fall.landed or stamp - fall.last_said <= MAX_AGE):
                fall = self._model_falls[state.person] = _ModelFall(said, stamp, stamp)
            fall.activity, fall.last_said = said, stamp
        if fall is None:
            return None
        # Sitting down on the floor can look like a fall to a model, but only for a moment.
        insists = fall.last_said - fall.first_said >= VETO_AFTER
        fall.landed |= state.posture in ON_FLOOR if insists else state.posture is Posture.LYING
        fall.landed &= not state.risen
        fall.withdrawn |= state.off_floor and stamp - fall.first_said >= VETO_AFTER
        if not fall.landed and stamp - fall.last_said > LANDING:
            del self._model_falls[state.person]
        return fall

    def _unknown(self, track: int, stamp: int) -> Activity:
        return Activity(track, UNKNOWN, 0.0, self.danger_of(UNKNOWN), stamp)


def _joined(silhouette: FloorState, skeleton: FloorState) -> FloorState:
    """One state from both. Joints are often wrong near the floor, so a silhouette comes first."""
    if silhouette.hidden and skeleton.off_floor:
        return skeleton
    if silhouette.off_floor:
        return silhouette
    unclear = silhouette.posture is Posture.UNCLEAR
    return replace(
        silhouette,
        fell=skeleton.fell if silhouette.fell is None else silhouette.fell,
        down=skeleton.down if silhouette.down is None else silhouette.down,
        posture=skeleton.posture if unclear else silhouette.posture,
        off_floor=unclear and skeleton.off_floor,
        risen=unclear and skeleton.risen,
    )


def _following(before: Activity | None, now: Activity, stamp: int) -> Activity:
    """`now`, with an onset that holds while its label does, whoever gave that label."""
    if before is None:
        return now
    if before.label == now.label:
        return now if now.onset == before.onset else replace(now, onset=before.onset)
    return now if now.onset > before.onset else replace(now, onset=stamp)
