"""`pooled` on skeletons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from har_nodes.core.frames import Array, SkeletonFrame
from har_nodes.core.joints import Joint
from har_nodes.core.settings import setting
from har_nodes.recognition.model import Recipe
from har_nodes.recognition.pooled.base import PooledMethod, PooledSettings
from har_nodes.recognition.pooled.stream import RATE
from har_nodes.skeleton import perturb
from har_nodes.skeleton.channels import ChannelFeaturizer, Channels
from har_nodes.skeleton.joint_sets import JOINT_SETS
from har_nodes.skeleton.preprocess import Preprocessor, PreprocessSettings

TILT = 32
OFFSET = 0.015
NOISE = 0.01


@dataclass(frozen=True)
class SkeletonSettings(PooledSettings, PreprocessSettings):
    joints: str = setting("all", "The joints that are compared.", choices=tuple(JOINT_SETS))


class Pooled(PooledMethod):
    SETTINGS = SkeletonSettings

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._channels = Channels(JOINT_SETS[self.settings.joints])

    def preprocessor(self) -> Preprocessor:
        return Preprocessor(self.settings)

    def featurizer(self) -> ChannelFeaturizer:
        return ChannelFeaturizer(self._channels, self.recipe.kind)

    def samples(self, frames: Sequence[SkeletonFrame]) -> Array:
        clean = self.preprocessor()
        return np.concatenate([clean(frame).positions for frame in frames])

    def channels(self, samples: Array, mirrored: bool, change: np.random.Generator | None) -> Array:
        joints = perturb.mirror(samples) if mirrored else samples
        if change:
            joints = joints + change.standard_normal((len(Joint), 3), np.float32) * OFFSET
            if change.random() < 0.3:
                joints += change.standard_normal(joints.shape, np.float32) * NOISE
            joints = perturb.tilt(joints, change.uniform(-TILT, TILT))
        return self._channels.of_sequence(joints, RATE)
