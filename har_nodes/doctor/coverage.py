"""Each camera's view for a coverage map: from the robot file alone, or from a bag of the cell."""

import logging
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array, Camera
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Robot
from har_nodes.core.settings import Settings, setting
from har_nodes.core.shapes import Shape, Volume
from har_nodes.core.transforms import MissingTransform, Transforms
from har_nodes.offline import ReadOptions, Recording
from har_nodes.offline.refusals import attempt
from har_nodes.pipeline.camera import CameraChain, stages_for
from har_nodes.recognition.method import SILHOUETTES
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.free_space import MOST_IMAGES
from har_nodes.safety.rules.rulebook import Rulebook
from har_nodes.safety.rules.zones import check_guarded
from har_nodes.safety.view import View

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedLens(Settings):
    """Of cameras that have not been bought yet. The defaults are those of a Kinect v1."""

    field_of_view: float = setting(58.0, "For a map with no bag: degrees across.", (10, 150))
    vertical_field_of_view: float = setting(45.0, "The same, from top to bottom.", (10, 150))
    depth_range: float = setting(6.0, "The same: metres to which depth is measured.", (1, 30))


def planned_views(robot: Robot, lens: PlannedLens, floor_z: float) -> dict[str, View]:
    """What each camera of the robot file would see of a bare floor at `floor_z`."""
    if not robot.cameras:
        raise InputError("a map with no bag needs cameras, with their poses, in the robot file")
    angles = lens.field_of_view, lens.vertical_field_of_view
    fx, fy = (
        side / math.tan(math.radians(a) / 2) for side, a in zip((80, 60), angles, strict=True)
    )
    camera, transforms, views = Camera(160, 120, fx, fy, 79.5, 59.5), robot.transforms(), {}
    for mount in robot.cameras:
        pose = _pose(robot, transforms, mount.camera, 0)
        floor = pose[2] - (0, 0, 0, floor_z)
        volume = _fixed_part(robot, transforms, mount.camera)
        view = View(0.0, camera, np.zeros((120, 160), np.float32), pose, floor, volume)
        views[mount.label] = replace(view, depth=np.minimum(view.floor_depth(), lens.depth_range))
    return views


def recorded_views(path: Path, options: ReadOptions) -> dict[str, View]:
    """What each camera sees in the first frames of a bag, real shadows and all."""
    with Recording(path, options) as recording:
        wirings = {name: recording.wiring(name, SILHOUETTES) for name in recording.cameras}
        # The tracker alone is run, for the floor that it finds and for its checks of the depth.
        chains = {name: CameraChain(w, stages_for(w)[:1]) for name, w in wirings.items()}
        seen: dict[str, list[Observation]] = {name: [] for name in chains}
        refusal, views = "it has no images", {}
        for each in recording.observations():
            if each.rgbd and each.camera not in views:
                refusal = attempt(chains[each.camera], each).refusal or refusal
                seen[each.camera] += [each] if each.silhouettes else []
                if len(seen[each.camera]) == MOST_IMAGES:
                    views[each.camera] = _view_of(seen[each.camera], recording)
            if len(views) == len(chains):
                break
        for name in chains.keys() - views.keys():
            if not seen[name]:
                raise InputError(f"{path}: {name or 'the camera'} gives no map: {refusal}")
            views[name] = _view_of(seen[name], recording)
    return {name or "camera": views[name] for name in chains}


def fixed_zones(robot: Robot, view: View) -> dict[str, Volume]:
    """The zones that the robot file alone can place in the fixed frame, by name."""
    transforms, zones = robot.transforms(), {}
    camera = robot.cameras[0].camera if robot.cameras else ""
    frame = robot.motion.fixed_frame or transforms.root(camera)
    for name, shapes in Rulebook.of(robot).zones.items():
        try:
            zone = Volume.of(shapes, transforms, frame, 0)
        except MissingTransform as error:
            log.warning("zone '%s' is left out of the map: %s", name, error)
            continue
        if shapes[0].guarded and shapes[0].enabled:
            check_guarded(name, zone, view.robot.moved(view.pose))
        zones[name] = zone
    return zones


def _view_of(observations: list[Observation], recording: Recording) -> View:
    samples = [sample for each in observations if (sample := each.depth_sample)]
    last, people = samples[-1], observations[-1].silhouettes
    images = [each.depth * np.float32(0.001) for each in samples]
    where = recording.transforms, last.frame_id, last.stamp
    pose = _pose(recording.robot, *where)
    floor = pose[2] if people is None or people.floor is None else people.floor
    view = View(0.0, last.camera, images[-1], pose, floor, recording.robot.place(*where))
    depth = EmptyView.of(last.frame_id, view, images).depth
    return replace(view, depth=depth, empty=depth)


def _pose(robot: Robot, transforms: Transforms, camera: str, stamp: int) -> Array:
    pose = robot.camera_pose(transforms, camera, stamp)
    if pose is None:
        raise InputError(f"a map needs the pose of '{camera}' in a fixed_frame whose z points up")
    return pose


def _fixed_part(robot: Robot, transforms: Transforms, camera: str) -> Volume:
    """With no bag there is no /tf, so shapes on moving links cannot be placed."""
    shapes = []
    for shape in robot.volume:
        with suppress(MissingTransform):
            transforms.lookup(camera, shape.frame, 0)
            shapes.append(shape)
    if len(shapes) < len(robot.volume):
        log.warning(
            "shapes on moving frames are left out of the map; to plan for the arm's whole reach, "
            "add a sphere of that radius to the volume"
        )
    origin = Shape(robot.fixed_frame(transforms, camera), radius=0.1)
    return Volume.of(tuple(shapes or [origin]), transforms, camera, 0)
