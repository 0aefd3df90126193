"""Labelled recordings in memory, as training and evaluation take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Interval:
    """One row of `labels.csv`, in seconds from the recording's first frame."""

    label: str
    start: float
    end: float
    whole: bool = False  # both times were left empty: the label is somewhere in the clip


@dataclass(frozen=True, eq=False)
class Take:
    """One person in one recording. Time outside every interval is `unknown`."""

    name: str  # the recording's path
    source: str  # the data set's name
    subject: str
    origin: int  # the stamp of the recording's first frame
    frames: Sequence[Any]  # those that hold this person, and nobody else; stamps rise
    intervals: tuple[Interval, ...]
    duration: float = 0.0  # seconds from the recording's first frame to its last
    ignored: tuple[Interval, ...] = ()  # dropped stretches, neither trained on nor scored
