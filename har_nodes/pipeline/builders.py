"""Makes each stage of the camera's chain from a `Wiring`.

OpenCV and the pose network are imported only by the stages that need them, since skeleton files
do without both, and would otherwise wait half a second for them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from har_nodes.core.frames import (
    ActivityFrame,
    DescriptorFrame,
    RgbdFrame,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.core.settings import Settings, setting
from har_nodes.pipeline.setup import Wiring
from har_nodes.recognition import stages
from har_nodes.recognition.fall_override import FallOverride
from har_nodes.skeleton.body_ids import BodyIds


@dataclass(frozen=True)
class PoseSettings(Settings):
    pose_model: str = setting("", "The pose model's file; empty is the one from `har fetch-pose`.")
    robot_file: str = setting("", "Says which way is up, for a camera that sees no floor.")
    budget: float = setting(
        0.04,
        "Seconds of CPU time a frame, past which people take turns; less if the process has less "
        "to spare. 0 is no limit.",
        (0, 1),
    )


class Tracking:
    """The silhouette tracker, told for each frame where the robot and the camera are."""

    def __init__(self, wiring: Wiring) -> None:
        from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

        settings = TrackerSettings.from_parameters(wiring.parameters("silhouette_tracker"))
        self.tracker = SilhouetteTracker(settings, wiring.needs_skin_joints)
        self._robot, self._transforms = wiring.robot, wiring.transforms

    def __call__(self, frame: RgbdFrame) -> SilhouetteFrame:
        where = self._transforms, frame.frame_id, frame.stamp
        volume = self._robot.place(*where) if self._robot.volume else None
        return self.tracker(frame, volume, self._robot.camera_pose(*where))


def body_ids(wiring: Wiring) -> BodyIds:
    return BodyIds()


class Posing:
    """The pose estimator, told which way is up in case the camera sees no floor."""

    def __init__(self, wiring: Wiring) -> None:
        from har_nodes.vision.pose.estimator import PoseEstimator

        settings = PoseSettings.from_parameters(wiring.parameters("pose_estimator"))
        self.estimator = PoseEstimator(settings.pose_model, settings.budget)
        self._robot, self._transforms = wiring.robot, wiring.transforms

    def __call__(self, frame: RgbdFrame, people: SilhouetteFrame) -> SkeletonFrame:
        pose = None
        if people.floor is None:
            pose = self._robot.camera_pose(self._transforms, frame.frame_id, frame.stamp)
        return self.estimator(frame, people, pose)


def preprocessor(wiring: Wiring) -> Callable[[SkeletonFrame], SkeletonFrame]:
    assert wiring.recipe
    return stages.preprocessor(wiring.recipe)


def featurizer(wiring: Wiring) -> Callable[[SkeletonFrame], DescriptorFrame]:
    assert wiring.recipe
    return stages.featurizer(wiring.recipe)


def silhouette_featurizer(wiring: Wiring) -> Callable[[SilhouetteFrame], DescriptorFrame]:
    assert wiring.recipe
    clean, describe = stages.preprocessor(wiring.recipe), stages.featurizer(wiring.recipe)
    return lambda frame: describe(clean(frame))


def classifier(wiring: Wiring) -> Callable[[DescriptorFrame], ActivityFrame]:
    assert wiring.model
    return stages.Classifier(wiring.model, wiring.danger_file)


def no_labels(wiring: Wiring) -> Callable[[SilhouetteFrame], ActivityFrame]:
    """Stands in for a model that gets no input, so that people are still reported as `unknown`."""
    return lambda frame: ActivityFrame(frame.stamp, frame.frame_id, ())


class Falls:
    """The fall rules, with the model's danger levels."""

    def __init__(self, wiring: Wiring) -> None:
        assert wiring.model
        self.levels = stages.danger_levels(wiring.model, wiring.danger_file)
        self._rules = FallOverride(lambda label: self.levels[label])
        self.observe = self._rules.observe

    def __call__(self, frame: ActivityFrame) -> ActivityFrame:
        return self._rules.complete(frame)
