"""`pooled` on skeletons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from har_nodes.core.frames import Array, DescriptorFrame, SkeletonFrame
from har_nodes.core.joints import MIRROR, Joint
from har_nodes.core.settings import setting
from har_nodes.recognition.methods.pooled.base import PooledMethod
from har_nodes.recognition.methods.pooled.settings import PooledSettings
from har_nodes.recognition.methods.pooled.window import RATE
from har_nodes.skeleton import perturb
from har_nodes.skeleton.body import REST, TO_BONES, TO_JOINTS
from har_nodes.skeleton.channels import ChannelFeaturizer, Channels
from har_nodes.skeleton.joint_sets import JOINT_SETS
from har_nodes.skeleton.levelling import Leveller
from har_nodes.skeleton.preprocess import Preprocessor, PreprocessSettings
from har_nodes.skeleton.timeline import resample

TILT = 32  # degrees up or down, for a model that does not level its skeletons
LEVELLING_ERROR = 7  # degrees, as a standard deviation, for one that does
SWAPPED = 0.06  # the share of copies whose left and right are swapped throughout
BIAS = 0.015  # metres by which a tracker misplaces a joint: always,
NOISE = 0.01  # from frame to frame,
GLITCH = 0.25  # and now and then, in depth


@dataclass(frozen=True)
class SkeletonSettings(PooledSettings, PreprocessSettings):
    joints: str = setting("all", "The joints that are compared.", choices=tuple(JOINT_SETS))
    level: bool = setting(True, "Turn skeletons upright, by the floor or by people who stand.")
    repair: bool = setting(True, "Undo brief left-right swaps, and steady doubted joints.")


class Pooled(PooledMethod):
    SETTINGS = SkeletonSettings
    FORMAT_1: ClassVar[Mapping[str, object]] = {"level": False, "repair": False}
    settings: SkeletonSettings

    def __init__(self, settings: SkeletonSettings, kind: str) -> None:
        super().__init__(settings, kind)
        self._channels = Channels(JOINT_SETS[self.settings.joints])

    def preprocessor(self) -> Preprocessor:
        return Preprocessor(self.settings)

    def featurizer(self) -> Callable[[SkeletonFrame], DescriptorFrame]:
        level, describe = self._leveller(), ChannelFeaturizer(self._channels, self.kind)
        return lambda frame: describe(level(frame))

    def _leveller(self) -> Callable[[SkeletonFrame], SkeletonFrame]:
        return Leveller() if self.settings.level else lambda frame: frame

    def samples(self, frames: Sequence[SkeletonFrame]) -> Array:
        clean, level = self.preprocessor(), self._leveller()
        return np.concatenate([level(clean(frame)).positions for frame in frames])

    def channels(self, samples: Array, mirrored: bool, change: np.random.Generator | None) -> Array:
        return self._channels.of_sequence(self._seen(samples, mirrored, change), RATE)

    def clip_views(
        self, samples: Array, mirrored: bool, change: np.random.Generator | None
    ) -> list[Array]:
        joints = self._seen(samples, mirrored, change)
        channels = self._channels
        return [channels.of_sequence(joints, RATE)[:, :-1], channels.of_clip(joints, RATE)]

    def _seen(self, samples: Array, mirrored: bool, change: np.random.Generator | None) -> Array:
        joints = perturb.mirror(samples) if mirrored else samples
        return _augment(self._misalign(joints, change), change) if change else joints

    def _misalign(self, joints: Array, rng: np.random.Generator) -> Array:
        if not self.settings.level:
            return perturb.tilt(joints, rng.uniform(-TILT, TILT))
        pitch, roll = rng.normal(0, (LEVELLING_ERROR, LEVELLING_ERROR / 2))
        return joints @ (perturb.rotation(0, pitch) @ perturb.rotation(2, roll))

    def reduce_descent(self, samples: Array) -> Array:
        neck = samples[:, Joint.SHOULDER_CENTER, None]
        return samples - (neck - neck[0]) * np.array([0, 0.65, 0], np.float32)


def _augment(joints: Array, rng: np.random.Generator) -> Array:
    """Clean joints (ticks, 20, 3) as some other camera and tracker might give them."""
    if rng.random() < SWAPPED:  # as by a tracker that takes someone's back for their front
        joints = joints[:, MIRROR, :]
    if rng.random() < 0.08:  # behind a table, where preprocessing lets the legs hang
        bones = TO_BONES @ joints
        bones[:, perturb.LEGS] = REST[perturb.LEGS, :]
        joints = TO_JOINTS @ bones
    joints += rng.standard_normal((len(Joint), 3), np.float32) * BIAS
    if rng.random() < 0.3:
        joints += rng.standard_normal(joints.shape, np.float32) * NOISE
        glitches = rng.random(joints.shape[:2]) < 0.005
        joints[glitches, 2] += rng.normal(0, GLITCH, np.count_nonzero(glitches))
    if rng.random() < 0.15:  # at a half or a third of the rate
        ticks, every = np.arange(len(joints)), rng.integers(2, 4)
        joints = resample(ticks[::every], joints[::every], ticks)
    return joints
