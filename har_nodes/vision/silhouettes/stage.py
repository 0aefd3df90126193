"""The stage that turns depth images into tracked silhouettes."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, Camera, RgbdFrame, Silhouette, SilhouetteFrame
from har_nodes.core.robot import Volume
from har_nodes.vision.quarter_turns import Turn
from har_nodes.vision.silhouettes import camera_health
from har_nodes.vision.silhouettes.background import Background
from har_nodes.vision.silhouettes.bodies import SampledDepth
from har_nodes.vision.silhouettes.contours import outline
from har_nodes.vision.silhouettes.foreground import FixedForeground
from har_nodes.vision.silhouettes.frozen import RecentImages
from har_nodes.vision.silhouettes.grid import Grid
from har_nodes.vision.silhouettes.mount import MountSurvey, turn_for
from har_nodes.vision.silhouettes.moving_foreground import MovingForeground
from har_nodes.vision.silhouettes.settings import TrackerSettings
from har_nodes.vision.silhouettes.tracking import HIDDEN, Track, Tracks
from har_nodes.vision.skin_joints import SkinJoints

ROBOT_MARGIN = 0.05  # metres around the robot's volume, for depth noise

Foreground = FixedForeground | MovingForeground


class SilhouetteTracker:
    """Depth in, people out. Raises `InputError` for as long as the camera cannot see.

    Images are turned upright inside; all that comes out is in the camera's own frame and pixels.
    With `joints=False` the skin joints are left NaN, which saves two thirds of the time.
    """

    def __init__(self, settings: TrackerSettings | None = None, joints: bool = True) -> None:
        self.settings = settings or TrackerSettings()
        self.finds_joints = joints
        self._joints = SkinJoints()
        self._tracks = Tracks()
        self._foreground: Foreground | None = None  # works on upright images
        self._mount: MountSurvey | None = None
        self._turn = Turn()
        self._recent = RecentImages()
        self._stamp: int | None = None  # of the last image that could be used
        self._newest = 0  # the highest id so far

    def __call__(
        self, frame: RgbdFrame, robot: Volume | None = None, pose: Array | None = None
    ) -> SilhouetteFrame:
        """`robot` is the robot's volume in the camera's frame, which is cut out of the image.

        `pose` (4, 4) is the camera's in the robot's fixed frame, whose z is up, if tf gives it.
        """
        camera_health.check_frame(frame)
        mount, foreground = self._prepare(frame.camera)
        depth = mount.grid.sample(frame.depth)
        camera_health.check_readings(depth)
        new_floor = mount.new_floor(depth, self._floor(foreground), pose, frame.stamp)
        foreground = self._level(mount.grid, foreground, new_floor, pose)
        camera_health.check_lens(depth, has_seen=self._stamp is not None)
        if self._recent.is_stale(depth, frame.stamp):
            raise camera_health.Blind(
                "the camera is frozen: it repeats old images under new stamps"
            )
        if self._stamp is not None and not 0 <= frame.stamp - self._stamp <= HIDDEN * SECOND:
            self._tracks.restart(frame.stamp)

        turn, knocks = self._turn, self.knocks
        upright = frame
        if turn.quarters:
            upright = turn.frame(_cropped(frame, _whole_cells(mount.grid)))
            depth = foreground.grid.sample(upright.depth)
            robot = robot and replace(robot, poses=turn.matrix @ robot.poses)
            pose = None if pose is None else pose @ turn.matrix.T
        robot_cells = _cells_inside(robot, foreground.grid, depth)
        if isinstance(foreground, MovingForeground):
            people = foreground(depth, robot_cells, frame.stamp, pose)
        else:
            people = foreground(depth, robot_cells, frame.stamp)
        self._stamp = frame.stamp
        if self.knocks > knocks:
            mount.doubt()
        if people and people[-1].id > self._newest:
            self._newest = people[-1].id
            mount.hurry(frame.stamp)

        if robot is not None and self.knocks:
            raise camera_health.Knocked(
                "the camera was knocked, so distances to the robot are wrong: put its pose right, "
                "then call background/relearn"
            )
        self._joints.keep(track.id for track in self._tracks.all)
        if not people:
            camera_health.check_empty(depth)
        limit = np.maximum(foreground.limit * 1000 + 1, 0).astype(np.uint16)
        silhouettes = tuple(
            turn.back.silhouette(self._describe(track, upright, limit), upright.camera)
            for track in people
        )
        return SilhouetteFrame(frame.stamp, frame.frame_id, silhouettes, self._floor(foreground))

    @property
    def knocks(self) -> int:
        """How often a fixed camera was knocked and its new view learned, since `relearn`."""
        return self._foreground.knocks if isinstance(self._foreground, FixedForeground) else 0

    def relearn(self, empty: bool = False) -> None:
        """Learn the room from the next image. If `empty`, all that it shows is background."""
        self._fixed().adopt(None, empty)
        self._fixed().knocks = 0
        if self._mount:
            self._mount.doubt()
        if empty:
            self._tracks.clear()

    def save_background(self, path: Path) -> None:
        background = self._fixed().background
        if background is None or self._mount is None:
            raise InputError("no background has been learned yet")
        background.turned(self._turn.back, self._mount.grid).save(path)

    def load_background(self, path: Path) -> None:
        if self.settings.camera_motion == "moving":
            raise InputError("a moving camera has no background")
        background = Background.load(path, self.settings.absorb_after)
        mount = self._mount
        if mount is None or background.grid.camera != mount.grid.camera:
            if self._stamp is not None:
                raise InputError(f"{path}: saved from another camera, or at another resolution")
            self._mount = None
            self._prepare(background.grid.camera)
        fixed = self._fixed()
        fixed.adopt(background.turned(self._turn, fixed.grid), empty=True)
        fixed.knocks = 0

    def _fixed(self) -> FixedForeground:
        if self.settings.camera_motion == "moving":
            raise InputError("a moving camera has no background")
        if not isinstance(self._foreground, FixedForeground):
            raise InputError("no depth image has arrived yet")
        return self._foreground

    def _prepare(self, camera: Camera) -> tuple[MountSurvey, Foreground]:
        """What is known of this camera's view, which is nothing if the camera has changed."""
        before = self._mount
        if before and self._foreground and before.grid.camera == camera:
            return before, self._foreground
        kind = MovingForeground if self.settings.camera_motion == "moving" else FixedForeground
        self._mount, self._turn = MountSurvey(Grid(camera), self.settings.max_range), Turn()
        self._foreground = kind(self._mount.grid, self.settings, self._tracks)
        self._recent = RecentImages()
        self._tracks.clear()
        if before:
            old = before.grid.camera
            raise InputError(
                f"the resolution or calibration changed, from {old.width} x {old.height} to "
                f"{camera.width} x {camera.height}: starting anew"
            )
        return self._mount, self._foreground

    def _floor(self, foreground: Foreground) -> Array | None:
        """The floor in the camera's own frame."""
        return None if foreground.floor is None else foreground.floor @ self._turn.matrix

    def _level(
        self, grid: Grid, foreground: Foreground, new_floor: Array | None, pose: Array | None
    ) -> Foreground:
        """Take up a new floor, and turn images as the floor or else `pose` says is upright."""
        floor = self._floor(foreground) if new_floor is None else new_floor
        vertical = pose[2] if floor is None and pose is not None else floor
        turn = self._turn if vertical is None else turn_for(vertical[:3], self._turn)
        if turn == self._turn and new_floor is None:
            return foreground
        change = Turn((turn.quarters - self._turn.quarters) % 4)
        if change.quarters:
            upright = Grid(turn.camera(_whole_cells(grid)), grid.step) if turn.quarters else grid
            if isinstance(foreground, FixedForeground):
                foreground.turn(change, upright)
            else:
                foreground = MovingForeground(upright, self.settings, self._tracks)
            self._foreground, self._turn = foreground, turn
        foreground.floor = None if floor is None else turn.matrix @ floor
        if isinstance(foreground, FixedForeground):
            foreground.fit_floor()
        self._remeasure_tracks(foreground, change)
        return foreground

    def _remeasure_tracks(self, foreground: Foreground, change: Turn) -> None:
        """Start everyone's track anew under its old id, measured from the new floor."""
        tracks = {}
        for track in self._tracks.all:
            old = track.body.view
            view = SampledDepth(foreground.grid, change.image(old.depth), foreground.floor)
            mask = np.rot90(old.grid.mask(track.body.cells), change.quarters)
            tracks[view.body(np.flatnonzero(mask))] = track
        if tracks:
            self._tracks.clear()
            stamp = max(each.seen for each in tracks.values())
            for track in self._tracks(list(tracks), stamp, faint=()):
                before = tracks[track.body]
                track.id, track.likeness = before.id or track.id, before.likeness

    def _describe(self, track: Track, frame: RgbdFrame, limit: Array) -> Silhouette:
        shape = outline(track.body, frame.depth, limit)
        if self.finds_joints:
            joints, sure = self._joints(frame, track.id, shape.box, shape.mask)
        else:
            joints, sure = np.full((5, 3), np.nan, np.float32), np.zeros(5, np.float32)
        return Silhouette(
            track=track.id,
            confidence=track.confidence,
            height=math.nan if track.body.view.floor is None else track.body.top,
            joints=joints,
            joint_confidence=sure,
            **vars(shape),
        )


def _whole_cells(grid: Grid) -> Camera:
    """The camera without the last pixels, which fill no cell, so that a turn maps cell to cell."""
    rows, columns = grid.shape
    return replace(grid.camera, width=columns * grid.step, height=rows * grid.step)


def _cropped(frame: RgbdFrame, camera: Camera) -> RgbdFrame:
    window = np.s_[: camera.height, : camera.width]
    color = None if frame.color is None else frame.color[window]
    return replace(frame, camera=camera, depth=frame.depth[window], color=color)


def _cells_inside(robot: Volume | None, grid: Grid, depth: Array) -> Array | None:
    if robot is None or not len(robot.radii):
        return None
    # The box round the robot spares most cells the exact distance.
    low, high = robot.extent(np.eye(3))
    (left, _, near), (right, _, far) = (low - ROBOT_MARGIN).tolist(), (high + ROBOT_MARGIN).tolist()
    x = grid.rays[0].reshape(grid.shape) * depth
    cells = np.flatnonzero((depth > max(near, 0)) & (depth < far) & (x > left) & (x < right))
    return grid.mask(cells[robot.distance(grid.points(depth, cells).T) < ROBOT_MARGIN])
