"""Actors in a room before a camera, and what a skeleton tracker would report of them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from har_nodes.core.frames import SECOND, Array, SkeletonFrame
from har_nodes.core.joints import Joint
from har_nodes.core.takes import Interval
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.room import Room, Viewpoint

FRAME_ID = "camera_optical_frame"  # as in a skeleton file, so that one robot file serves both
NOISE, DROPOUT = 0.004, 0.005
_BATCH = 256  # frames posed at once

#: A tracker is surest of the trunk, and least sure of hands and feet.
_UNSTEADINESS = np.array([0.5, 0.5, 0.6, 0.8, *[0.7, 1.2, 1.6, 2.2] * 2, *[0.6, 1.1, 1.6, 2.4] * 2])


@dataclass(frozen=True)
class Moment:
    """The truth at one frame."""

    time: float
    stamp: int
    viewpoint: Viewpoint
    actors: tuple[Actor, ...]
    joints: Array  # (people, 20, 3) in the optical frame

    @property
    def skeletons(self) -> SkeletonFrame:
        return SkeletonFrame.of(
            self.stamp, tuple(a.track for a in self.actors), self.joints, FRAME_ID
        )


@dataclass(frozen=True)
class Scene:
    """The same scene always gives the same frames."""

    actors: Iterable[Actor]  # a list, or something lazy that gives them in order of entering
    seconds: float = 0.0  # 0: until the last actor leaves
    viewpoint: Viewpoint | Callable[[float], Viewpoint] = field(default_factory=Viewpoint)
    room: Room = field(default_factory=Room)
    seed: int = 0  # of the sensor's noise
    origin: int = 1_700_000_000 * SECOND  # the first stamp

    @property
    def duration(self) -> float:
        return self.seconds or max((actor.leaves for actor in self.actors), default=0.0)

    def labels(self) -> Iterator[tuple[int, Interval]]:
        """Each track's true labels, in seconds from the first frame."""
        end = self.duration
        for actor in self._entering():
            if actor.enters >= end:
                break
            for each in actor.intervals:
                if each.start < end:
                    yield actor.track, Interval(each.label, each.start, min(each.end, end))

    def moments(self, rate: float = 30.0) -> Iterator[Moment]:
        """The truth, `rate` times a second. Only the actors in view are kept in memory."""
        waiting = iter(self._entering())
        upcoming = next(waiting, None)
        cast: list[Actor] = []
        duration = self.duration
        for first in count(0, _BATCH):
            times = np.arange(first, first + _BATCH) / rate
            times = times[times < duration]
            if not len(times):
                return
            while upcoming and upcoming.enters <= times[-1]:
                cast.append(upcoming)
                upcoming = next(waiting, None)
            cast = [actor for actor in cast if actor.leaves >= times[0]]
            yield from self._pose(cast, times)

    def skeletons(
        self, rate: float = 30.0, noise: float = NOISE, dropout: float = DROPOUT
    ) -> Iterator[SkeletonFrame]:
        """What a skeleton tracker reports. It sees through furniture and beyond the image's edge.

        `noise` is the jitter of a typical joint in metres, and `dropout` the share of missing ones.
        """
        rng = np.random.default_rng(self.seed)
        jitter = noise * _UNSTEADINESS[:, None] * (1, 1, 1.5)
        missing = dropout * _UNSTEADINESS / _UNSTEADINESS.mean()
        for moment in self.moments(rate):
            joints = moment.joints + jitter * rng.standard_normal(moment.joints.shape)
            joints[rng.random(joints.shape[:2]) < missing] = math.nan
            tracks = tuple(actor.track for actor in moment.actors)
            yield SkeletonFrame.of(moment.stamp, tracks, joints.round(4), FRAME_ID)

    def _entering(self) -> Iterable[Actor]:
        if isinstance(self.actors, list | tuple):
            return sorted(self.actors, key=lambda actor: actor.enters)
        return self.actors

    def _pose(self, cast: list[Actor], times: Array) -> Iterator[Moment]:
        joints = np.empty((len(times), len(cast), len(Joint), 3))
        present = np.empty((len(times), len(cast)), bool)
        for index, actor in enumerate(cast):
            joints[:, index] = actor.joints(times)
            present[:, index] = (actor.enters <= times) & (times <= actor.leaves)
        for time, everyone, here in zip(times.tolist(), joints, present, strict=True):
            view = self.viewpoint(time) if callable(self.viewpoint) else self.viewpoint
            actors = tuple(actor for actor, seen in zip(cast, here, strict=True) if seen)
            stamp = self.origin + round(time * SECOND)
            yield Moment(time, stamp, view, actors, view.to_camera(everyone[here]))
