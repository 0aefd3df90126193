"""What the supervisor keeps for one camera: its labels, its view, and the space that it sees."""

import math
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from har_nodes.core.frames import Array, DepthSample
from har_nodes.core.limits import MAX_RANGE
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import move
from har_nodes.safety.labels import Labels
from har_nodes.safety.person import Detection, Person
from har_nodes.safety.regions import Kind, Region, thin
from har_nodes.safety.setup_checks import check_pose, check_volume
from har_nodes.safety.view import View

if TYPE_CHECKING:
    from har_nodes.safety.free_space import FreeSpace
    from har_nodes.safety.path import PathAhead

_CHECK_EVERY = 0.3  # seconds between checks of the set-up
_FEW_READINGS = 20  # in a hole, which may be the flying pixels of its rim
_SAME_PATCH = 25  # pixels by which a patch may move from one image to the next
_FURNITURE, _TOUCHES = 0.05, 0.7  # shares of a silhouette that are not in the empty cell, at most
_AT_THE_LENS = 0.6  # metres; a base puts a hole that it cannot place just nearer than this


class CameraWatch:
    def __init__(self, name: str, has_depth: bool, moving: bool) -> None:
        self.name = name  # its namespace, with the last slash
        self.has_depth = has_depth
        self.frame_id = ""
        #: The latest frame id and stamp, with the camera's pose, the robot and its keep-out zones.
        self.placed: tuple[tuple[str, int], tuple[Array, Volume, Volume | None]] | None = None
        self.labels = Labels()
        self.unplaced: dict[str, dict[int, float]] = {}  # tracks with no point, by kind of source
        self.furniture: set[int] = set()  # tracks that show nothing but the empty cell
        self.floor: Array | None = None  # as the tracker measured it
        self.view: View | None = None
        self.regions: list[Region] = []
        self.setup_problem = ""
        self.free_space: FreeSpace | None = None
        self.path: PathAhead | None = None
        if has_depth:  # these need OpenCV, which a pipeline of skeletons does without
            from har_nodes.safety import free_space, path

            self.path = path.PathAhead() if moving else None
            self.free_space = None if moving else free_space.FreeSpace()
        self._checked = -np.inf
        self._doubt = ""  # what the check before found
        self._patches: dict[int, Array] = {}  # where each untracked patch was in the image
        self._patch_ids = count(-1, -1)

    def look(
        self,
        sample: DepthSample,
        pose: Array,
        upright: bool,
        robot: Volume,
        now: float,
    ) -> View:
        """Take a depth image. `pose` is the camera's in the fixed frame, whose z may be up."""
        depth = sample.depth * np.float32(0.001)
        fixed = self.free_space is not None and self.view and self.view.depth.shape == depth.shape
        empty = self.free_space.empty if self.free_space else None
        self.view = View(
            now,
            sample.camera,
            depth,
            pose,
            pose[2] if self.floor is None and upright else self.floor,
            robot,
            self.view.depth if fixed and self.view else None,
            empty.depth if empty and empty.depth.shape == depth.shape else None,
        )
        return self.view

    def without_furniture(self, found: list[Detection]) -> list[Detection]:
        """Silhouettes, less what was there in the empty cell: a tracker may report a cabinet."""
        empty = self.free_space.empty if self.free_space and not self.free_space.problem else None
        self.furniture, people = set(), []
        for each in found:
            if empty and len(each.points):
                points = each.points[empty.is_new(each.points)]
                if len(points) < max(_FURNITURE * len(each.points), 3):
                    self.furniture.add(each.track)
                    continue
                if len(points) < _TOUCHES * len(each.points):  # someone who touches that cabinet
                    each = each._replace(points=points, top=math.nan)
            people.append(each)
        return people

    def check_setup(self, upright: bool, fixed_frame: str, now: float) -> None:
        """Check the robot file against the view. One bad look is forgiven: a base can bump."""
        if self.view and (now - self._checked >= _CHECK_EVERY or self._doubt):
            first, self._checked = self._checked < 0, now
            pose = self.view.pose if upright else None
            doubt = check_pose(self.floor, pose, fixed_frame, self.view.robot)
            doubt = check_volume(self.view) or doubt
            self.setup_problem, self._doubt = doubt if first or self._doubt else "", doubt

    def measure_space(self, people: Sequence[Person], others: Sequence[View]) -> None:
        """Find the regions that are not free, and which of this camera's `people` cause them."""
        view = self.view
        assert view
        if self.path:
            self.regions = self.path(view, [each.points for each in people], others)
            return
        assert self.free_space
        self.regions = self.free_space(self.frame_id, view, others)
        changed = self.free_space.changed
        if changed is None:
            return
        for person in people:
            pixels, inside, _ = view.locate(thin(person.points, 60))
            pixels = pixels[inside & changed.take(pixels)]
            own = np.zeros(changed.size, bool)
            own[pixels] = True
            for region in self.regions:
                if region.pixels is not None and np.count_nonzero(own[region.pixels]) >= 3:
                    region.owner = region.owner or person.key

    def untracked(self) -> list[Detection]:
        """The patches that belong to no track, such as a lone arm or someone in dark clothes.

        They get ids of their own, below zero, so that they are conserved as people are.
        """
        view = self.view
        assert view
        before, self._patches, found = self._patches, {}, []
        dark = [each.pixels for each in self.regions if each.kind == Kind.NO_DEPTH]
        for region in self.regions:
            pixels, guessed = region.pixels, region.kind == Kind.NO_DEPTH
            # A dark patch with a few readings has both kinds of region, and must count once.
            solid = region.kind == Kind.SURFACE and not any(pixels is each for each in dark)
            if region.owner or pixels is None or not (guessed or solid):
                continue
            place = np.mean(np.divmod(pixels, view.camera.width), axis=1)
            gaps = {track: np.linalg.norm(place - was) for track, was in before.items()}
            track = min(gaps, key=gaps.__getitem__, default=0)
            track = track if track and gaps[track] < _SAME_PATCH else next(self._patch_ids)
            before.pop(track, None)
            self._patches[track] = place
            points = region.points
            if guessed and view.empty is not None:  # it stands where it meets the room
                own, room = view.depth.take(pixels), view.empty.take(pixels)
                nearest = room.min(where=room > 0, initial=MAX_RANGE)
                depth = np.median(own[own > 0]) if own.any() else nearest
                points = move(view.pose, view.points(thin(pixels, 100), float(depth)))
                guessed = np.count_nonzero(own) < _FEW_READINGS
            # From a base, a hole is placed by its foot, unless it may be on the lens.
            if guessed and self.path:
                guessed = view.locate(points[:1])[2][0] < _AT_THE_LENS
            found.append(Detection(track, points, None, 0.0, guessed=guessed))
        return found
