"""`pooled` on depth silhouettes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np

from har_nodes.core.frames import Array, DescriptorFrame, SilhouetteFrame
from har_nodes.core.settings import setting
from har_nodes.recognition.methods.pooled.base import PooledMethod
from har_nodes.recognition.methods.pooled.settings import LEAD_IN, UNKNOWN_SHARE, PooledSettings
from har_nodes.recognition.methods.pooled.window import RATE
from har_nodes.skeleton.perturb import tilt, turn
from har_nodes.skeleton.timeline import History
from har_nodes.vision.shape_channels import CHANNELS, mirror, shape_channels, up_of, upright

LAG = 3  # ticks over which the whole body's velocity is taken
#: Other views to learn from: degrees of turn and of tilt, and the body's size.
VIEWS = ((20, 8, 1.08), (-20, 8, 0.92), (12, -8, 0.92), (-12, -8, 1.08))
BATCH = 256  # frames described at once, to bound the memory


@dataclass(frozen=True)
class ShapeSettings(PooledSettings):
    """Shapes tell activities apart less sharply than joints do. With the caution that suits
    skeletons, a model of shapes would say `unknown` through most of every activity.
    """

    FOR_WHOLE_CLIPS: ClassVar[Mapping[str, float]] = {"enter": 0.5, "leave": 0.1, "averaging": 0.1}

    unknown_share: float = setting(0.1, UNKNOWN_SHARE, (0, 0.9))
    lead_in: float = setting(0.5, LEAD_IN, (0, 1))


class PooledSilhouettes(PooledMethod):
    """A sample is a body's median (3), the vertical (3), and its shape in every view."""

    SETTINGS = ShapeSettings

    def featurizer(self) -> Callable[[SilhouetteFrame], DescriptorFrame]:
        history = History(RATE, LAG + 1, 3)

        def describe(frame: SilhouetteFrame) -> DescriptorFrame:
            tracks = tuple(person.track for person in frame.silhouettes)
            ups = np.tile(up_of(frame.floor), (len(tracks), 1))
            clouds, middles = upright([person.points for person in frame.silhouettes], ups)
            seen = np.isfinite(clouds.sum(axis=(1, 2)))
            past = history(frame.stamp, tuple(compress(tracks, seen)), middles[seen])
            moves = np.full_like(middles, np.nan)
            moves[seen] = past[:, -1] - past[:, 0]
            values = _descriptors(shape_channels(clouds), middles, moves, ups)
            return DescriptorFrame(frame.stamp, frame.frame_id, tracks, self.kind, values)

        return describe

    def samples(self, frames: Sequence[SilhouetteFrame]) -> Array:
        return np.concatenate(
            [_samples(frames[i : i + BATCH]) for i in range(0, len(frames), BATCH)]
        )

    def channels(self, samples: Array, mirrored: bool, change: np.random.Generator | None) -> Array:
        middles, ups, views = np.split(samples, [3, 6], axis=1)
        view = 1 + change.integers(len(VIEWS)) if change else 0
        shapes = views[:, view * CHANNELS : (view + 1) * CHANNELS]
        moves = middles - middles[np.maximum(np.arange(len(middles)) - LAG, 0)]
        return _descriptors(mirror(shapes) if mirrored else shapes, middles, moves, ups)


def _samples(frames: Sequence[SilhouetteFrame]) -> Array:
    ups = np.array([up_of(frame.floor) for frame in frames])
    clouds, middles = upright([frame.silhouettes[0].points for frame in frames], ups)
    views = [clouds, *(size * tilt(turn(clouds, yaw), pitch) for yaw, pitch, size in VIEWS)]
    return np.hstack([middles, ups, *map(shape_channels, views)])


def _descriptors(shapes: Array, middles: Array, moves: Array, ups: Array) -> Array:
    """How far the body rose and travelled in LAG ticks, its shape, and its median's height."""
    rise = (moves * ups).sum(axis=1, keepdims=True)
    travel = np.linalg.norm(moves - rise * ups, axis=1, keepdims=True)
    height = (middles * ups).sum(axis=1, keepdims=True)
    return np.hstack([2 * rise, 2 * travel, shapes, height]).astype(np.float32)
