"""The supervisor's decision, as the adapters and the visualizer take it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from math import nan


class State(IntEnum):
    STOP = 0
    SLOW = 1
    RUN = 2


class Cause(IntEnum):
    """The kind of thing that limits the speed. PLCs read these numbers, so they never change."""

    NONE = 0
    PERSON = 1  # someone in view is near
    HIDDEN_PERSON = 2  # someone went out of sight nearby, and was not seen to leave
    NOT_FREE = 3  # space near the robot is no longer seen to be free
    OBSTACLE = 4  # a thing is in a mobile base's path
    KEEP_OUT = 5
    DANGER = 6
    LATCHED = 7
    FAULT = 8  # a camera, a node, a transform or the set-up
    NOT_CONFIRMED = 9  # nobody has confirmed the empty cell yet
    RESUMING = 10  # the cause has gone, and the speed is about to rise or is rising
    SHUT_DOWN = 11
    RULE = 12  # one of the robot file's rules


@dataclass(frozen=True, slots=True)
class SafetyFrame:
    """The fields of `SafetyState.msg`, which says what they mean."""

    stamp: int
    frame_id: str
    state: State
    speed_scale: float
    separation: float
    reason: str
    stop_distance: float = nan
    slow_distance: float = nan
    latched: bool = False
    cause: Cause = Cause.NONE
    alerts: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        """The state as people are shown it: RUN, STOP, or such as SLOW 40%."""
        return f"SLOW {self.speed_scale:.0%}" if self.state == State.SLOW else self.state.name


def without_figures(reason: str) -> str:
    """A reason without its distances and times, which change with every frame."""
    return re.sub(r"\d+\.\d+", "", reason)
