"""Free space for a fixed camera: whatever it saw free in the empty cell, it must still see free.

No person detector is involved. Each image is compared with the empty cell's, and each patch that
differs gives two regions: its surface, and the voxels behind it that the camera can no longer see.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import move
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.faint import FaintPatches
from har_nodes.safety.masks import grow, patches
from har_nodes.safety.regions import Kind, Region, thin
from har_nodes.safety.revealed import learn_revealed
from har_nodes.safety.view import TOO_NEAR, View, pixels_of, tolerance

VOXEL = 0.1  # metres
RANGE = 9.0  # metres from the camera
HEADROOM = 2.3  # metres above the floor, up to which a person can be
LEAST_IMAGES, MOST_IMAGES = 3, 10  # from which an empty cell is learned
_KEEP_EVERY = 0.06  # seconds between those images, so that they span slow flicker too
_LINK = 0.5  # metres across the largest shape that is taken for a link, and not for free air
_HAND = 0.008  # m² of a surface that counts, if the image before showed it too
_TORSO = 0.06  # m² of one that counts at once
_HOLE = 36  # pixels of missing readings that count, if the image before showed them too
_LARGE = 150  # pixels that count at once, with or without readings
_SMALLEST = 6  # pixels; a smaller patch is not looked at
_STILL_THERE = 10  # pixels that must be left of a patch for it to go on counting
_DRIFT = 4  # pixels within which the image before must have shown a patch
_FAINT_HOLE = 20  # pixels of missing readings that count if they move
_NOMINAL_DEPTH = 4.0  # metres at which the movement of such a hole is measured
_LOOK_EVERY = 0.3  # seconds between looks for a knocked camera, and for noisy pixels
_SAME_LENS = 0.5  # pixels by which a camera's size and matrix may differ from the saved ones
_SAME_POSE = 0.03  # by which any entry of its pose may change: 3 cm, or about 2°
_DARK, _NO_READINGS = 0.5, 0.03  # shares of a patch that have a reading, at most


class Voxels:
    """The centres of the voxels in a camera's view, sorted by pixel."""

    def __init__(self, view: View) -> None:
        camera, floor, layers = view.camera, view.floor, []
        self.pose = view.pose  # of the camera, when they were made
        corners = camera.unproject([0, camera.width], [0, camera.height], 1.0)[:, :2].clip(-2, 2)
        for z in np.arange(3, RANGE / VOXEL):
            x, y = (np.arange(int(low), high) for low, high in (corners * z).T)
            layer = np.stack(np.broadcast_arrays(x, y[:, None], z), axis=-1).reshape(-1, 3) * VOXEL
            if floor is not None:
                height = layer @ floor[:3] + floor[3]
                layer = layer[(height > VOXEL / 2) & (height < HEADROOM)]
            layers.append(layer.astype(np.float32))
        points = np.concatenate(layers)
        pixels, inside = pixels_of(camera, points)
        order = np.flatnonzero(inside)[np.argsort(pixels[inside], kind="stable")]
        self._depths = points[order, 2]
        # With a row for each axis, gathering them and measuring their distance are twice as fast.
        pose = view.pose.astype(np.float32)
        self._axes = pose[:3, :3] @ points.take(order, axis=0).T + pose[:3, 3:]
        self._counts = np.bincount(pixels[order], minlength=camera.width * camera.height)
        self._starts = np.cumsum(self._counts) - self._counts

    def between(self, pixels: Array, near: Array, far: Array) -> Array:
        """The voxels (n, 3) in the fixed frame, on these pixels' rays between two depths each."""
        counts = self._counts.take(pixels)
        first = self._starts.take(pixels) - (np.cumsum(counts) - counts)
        index = first.repeat(counts)
        index += np.arange(len(index))
        depths = self._depths.take(index)
        within = (depths > near.repeat(counts)) & (depths < far.repeat(counts))
        return self._axes.take(index[within], axis=1).T


class FreeSpace:
    """Give it each of one fixed camera's views."""

    def __init__(self) -> None:
        self.empty: EmptyView | None = None
        self.problem = ""  # why the empty cell no longer holds
        self.changed: Array | None = None  # the pixels of the latest image's patches
        self._images: deque[Array] = deque(maxlen=MOST_IMAGES)
        self._voxels: Voxels | None = None
        self._before: Array | None = None  # the patches of the image before, counted or not
        self._faint = FaintPatches()
        self._looked = self._kept = -np.inf

    @property
    def can_confirm(self) -> bool:
        return len(self._images) >= LEAST_IMAGES

    def confirm(self, frame_id: str, view: View) -> None:
        """Take the latest images as the empty cell."""
        self.adopt(EmptyView.of(frame_id, view, self._images))

    def adopt(self, empty: EmptyView | None) -> None:
        self.empty, self.problem, self.changed = empty, "", None
        self._voxels = self._before = None

    def __call__(self, frame_id: str, view: View, others: Sequence[View]) -> list[Region]:
        """What is not free now, though it was. Space that one of the `others` sees free is free."""
        if self._images and self._images[-1].shape != view.depth.shape:
            self._images.clear()
        if view.time - self._kept >= _KEEP_EVERY:
            self._kept = view.time
            self._images.append(view.depth)
        if self.empty is None or not self._still_holds(frame_id, view, self.empty):
            return []
        counted, self.changed = self.changed, np.zeros(view.depth.shape, bool)
        view.changed = self.changed
        regions: list[Region] = []
        for pixels in self._patches(view, self.empty, counted):
            self.changed.ravel()[pixels] = True
            regions += self._regions(pixels, view, self.empty)
        _leave_out_what_others_see([each for each in regions if each.kind != Kind.SURFACE], others)
        return regions

    def _still_holds(self, frame_id: str, view: View, empty: EmptyView) -> bool:
        lenses = [(c.width, c.height, c.fx, c.fy, c.cx, c.cy) for c in (view.camera, empty.camera)]
        change = max(abs(now - saved) for now, saved in zip(*lenses, strict=True))
        if frame_id != empty.frame_id or change > _SAME_LENS:
            self.problem = "the empty cell was saved from another camera, or at another resolution"
            return False
        if self._voxels is None:
            self._voxels = Voxels(view)
        if np.abs(view.pose - self._voxels.pose).max() > _SAME_POSE:
            self.problem = "its transform has changed; on a robot it needs camera_motion:=moving"
        elif self.problem or view.time - self._looked >= _LOOK_EVERY:
            self._looked = view.time
            knocked = "the room is not where it was, so check that the camera has not been moved"
            self.problem = knocked if empty.mismatch(view.depth) else ""
            if not self.problem and self.changed is not None and view.previous is not None:
                # Only a reading that has come back was noise. Dark clothes make a lasting hole.
                empty.note_noise((view.previous == 0) & (view.depth > 0) & ~self.changed)
        return not self.problem

    def _patches(self, view: View, empty: EmptyView, counted: Array | None) -> Iterator[Array]:
        """The patches that differ from the empty cell, less the robot and the sensor's noise.

        A patch that was `counted` in the image before counts for as long as some of it is left.
        """
        surface, revealed, missing = empty.compare(view.depth)
        if np.count_nonzero(revealed) >= 4:
            surface.ravel()[learn_revealed(view, empty, revealed)] = True
        differs = surface | missing
        if found := patches(differs, _SMALLEST):
            candidates = np.concatenate(found)
            robot = np.zeros_like(differs)
            robot.ravel()[candidates[view.on_robot(candidates, _LINK)]] = True
            if robot.any():  # its edges give false readings, and it casts a shadow with none
                keep = ~(grow(robot, 1) | (missing & grow(robot & surface, 3)))
                found = [pixels[keep.take(pixels)] for pixels in found]
                found = [pixels for pixels in found if len(pixels) >= _SMALLEST]
        differs = np.zeros_like(differs)
        for pixels in found:
            differs.ravel()[pixels] = True
        before, self._before = self._before, differs
        if before is None:  # with no image to go by, a patch must be taken at its word
            before = differs
        nearby = grow(before, _DRIFT) if found else before
        if counted is not None and view.previous is not None:
            # Readings that drop out where someone stood a moment ago are not that person.
            counted = counted & ((view.depth > 0) | (view.previous == 0))
        self._faint.begin_image(view.time)
        for pixels in found:
            depth = view.depth.take(pixels)
            areas = np.square(depth) / (view.camera.fx * view.camera.fy)
            # Which pixels had a reading in the empty cell, and which differed just before too.
            known, again = empty.depth.take(pixels) > 0, nearby.take(pixels)
            if (
                np.count_nonzero(known) > _LARGE
                or areas[known & again].sum() > _HAND
                or (areas[known].sum() > _TORSO and len(pixels) > _HOLE)
                or areas[again].sum() > 2 * _TORSO  # black surfaces give a reading now and then
                or (np.count_nonzero(again & (depth == 0)) > _HOLE and _was_large(pixels, before))
                or (counted is not None and np.count_nonzero(counted.take(pixels)) > _STILL_THERE)
                or self._moves(view, pixels, depth, areas.sum())
            ):
                yield pixels

    def _moves(self, view: View, pixels: Array, depth: Array, area: float) -> bool:
        """Whether a faint patch has moved as a person does. Noise makes holes more easily."""
        if area > _HAND:
            distance, images = float(np.median(depth[depth > 0])), 3
        elif len(pixels) >= _FAINT_HOLE:
            distance, images = _NOMINAL_DEPTH, 4
        else:
            return False
        x, y, z = view.points(pixels, distance).mean(axis=0).tolist()
        return self._faint.counts((x, y, z), images)

    def _regions(self, pixels: Array, view: View, empty: EmptyView) -> Iterator[Region]:
        """A patch's surface, if it has one, and the space that it hides."""
        assert self._voxels
        depth = view.depth.take(pixels)
        far = np.maximum(empty.depth.take(pixels), empty.behind.take(pixels))
        measured = depth > 0
        sample = thin(pixels, 400)
        surface = view.points(sample[view.on_surface(sample)])
        if len(surface):
            yield Region(Kind.SURFACE, move(view.pose, surface), pixels)
        # A few holes in a surface are part of it. Where most readings lack, it could be anywhere.
        readings = np.sort(depth[measured])
        dark = len(readings) < _DARK * len(pixels)
        front = 0.0 if len(readings) < _NO_READINGS * len(pixels) else readings[len(readings) // 2]
        near = np.where(measured, depth, front)
        unseen = self._voxels.between(pixels, near, far - tolerance(far))
        kind = Kind.NO_DEPTH if dark else Kind.LENS if front < TOO_NEAR else Kind.SHADOW
        yield Region(kind, unseen, pixels)


def _leave_out_what_others_see(regions: Sequence[Region], others: Sequence[View]) -> None:
    if not (regions and others):
        return
    axes = np.concatenate([each.points.T for each in regions], axis=1)
    owners = np.arange(len(regions)).repeat([len(each.points) for each in regions])
    for other in others:
        unseen = ~other.clears(axes.T)
        axes, owners = axes.compress(unseen, axis=1), owners[unseen]
    for index, region in enumerate(regions):
        region.points = axes.compress(owners == index, axis=1).T


def _was_large(pixels: Array, before: Array) -> bool:
    """Whether the image before had more than a speck of noise around these pixels."""
    around = np.zeros_like(before)
    around.ravel()[pixels] = True
    return bool(np.count_nonzero(grow(around, _DRIFT) & before) >= _FAINT_HOLE)
