"""The supervisor's decision, as the adapters and the visualizer take it."""

from dataclasses import dataclass
from enum import IntEnum
from math import nan


class State(IntEnum):
    STOP = 0
    SLOW = 1
    RUN = 2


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
