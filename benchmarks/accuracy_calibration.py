"""How far `har calibrate` is off in random simulated cells, and between real Kinects."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from benchmarks.calibration_cells import collect, forgetting, random_cell
from benchmarks.harness import data, table
from har_nodes.calibration.cell import calibrate, difference
from har_nodes.calibration.footage import level_from
from har_nodes.calibration.walk import SlicedTrack, Walk, overlaps, place
from har_nodes.core.errors import InputError
from har_nodes.core.joints import Joint
from har_nodes.core.transforms import move
from har_nodes.recordings.skeleton_files import read_skeletons
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.cell import SimulatedCell

SENSOR = Sensor(320, 240, 7.5, color=False)  # calibration uses no more frames than these
#: For each kind of cell, how many there are, and the rows by how many cameras have a pose.
CELLS = {
    "arm": (20, {1: "the walk, with one camera known", 0: "an arm and the walk, with none known"}),
    "base": (4, {0: "a driving base and the walk, with none known"}),
    "on board": (4, {0: "odometry, for a camera on the base"}),
}
TRUNK = [Joint.HIP_CENTER, Joint.SPINE, Joint.SHOULDER_CENTER, Joint.HEAD]
RATE = 15.0


def simulated():
    """A cell's error is that of its worst camera."""
    errors, covered = defaultdict(list), defaultdict(list)
    for kind, (count, titles) in CELLS.items():
        for seed in range(count):
            robot = random_cell(seed, kind)
            truth = {each.name: each.pose for each in robot.cameras}
            collector = collect(
                SimulatedCell(robot, "calibration", seed=seed), forgetting(robot, 0), SENSOR
            )
            for known, title in titles.items():
                mounts = forgetting(robot, known).cameras
                for footage, mount in zip(collector.footage.values(), mounts, strict=True):
                    footage.mount = mount
                try:
                    found = calibrate(collector).cameras
                except InputError:
                    errors[title].append((np.nan, np.nan))
                    continue
                own = [difference(truth[each.mount.name], each.estimate.pose) for each in found]
                errors[title].append(np.max(own, axis=0))
                covered[title] += [
                    e[0] <= c.estimate.metres for e, c in zip(own, found, strict=True)
                ]
    rows = [
        [
            title,
            len(own),
            np.isnan(own)[:, 0].sum(),
            _pose(*np.nanmedian(own, axis=0)),
            _pose(*np.nanmax(own, axis=0)),
            f"{sum(covered[title])} of {len(covered[title])}",
        ]
        for title, own in errors.items()
    ]
    header = ["from", "cells", "refused", "median", "worst", "cameras within the reported distance"]
    return table(header, rows)


class JointWalk(Walk):
    """Joints are inside the body, so there is no near side to allow for."""

    def offsets(self, points, velocity):
        return np.zeros((len(points), 4, 3))


def _takes(subject):
    """Each of a subject's takes, as joints (3 views, frames, 20, 3).

    The views share no clock: each was cut by itself and dropped frames of its own. So each is
    stretched to the first one's length.
    """
    for first in sorted((data() / "nw_ucla").glob(f"*_s{subject:02}_*_v01.csv.gz")):
        paths = [first.with_name(first.name.replace("v01", f"v0{n}")) for n in (1, 2, 3)]
        if all(path.exists() for path in paths):
            views = [[f.positions[0] for f in read_skeletons(p) if f.tracks] for p in paths]
            views = [np.array([f for f in view if np.isfinite(f).all()], float) for view in views]
            if min(map(len, views)) >= 10:
                shares = np.linspace(0, 1, len(views[0]))
                yield np.array([v[np.round(shares * (len(v) - 1)).astype(int)] for v in views])


def _level(joints):
    """There are no depth images, so the floor is the plane through the lower foot of each frame."""
    feet = joints[:, [Joint.FOOT_LEFT, Joint.FOOT_RIGHT]]
    up = np.median(joints[:, Joint.SHOULDER_CENTER] - feet.mean(axis=1), axis=0)
    points = feet[np.arange(len(feet)), (feet @ up).argmin(axis=1)]
    kept = np.ones(len(points), bool)
    for _ in range(8):
        middle = points[kept].mean(axis=0)
        normal = np.linalg.svd(points[kept] - middle, full_matrices=False)[2][2]
        misses = np.abs((points - middle) @ normal)
        kept = misses < 3 * np.median(misses)
    normal *= np.sign(normal @ up)
    return level_from(np.append(normal, -normal @ middle))


def real():
    """Calibrates on every other take of a subject, and measures on the rest."""
    misses, framewise, refused = [], [], 0
    for subject in range(1, 11):
        takes = list(_takes(subject))
        used, held = takes[::2], takes[1::2]
        levels = [_level(each) for each in np.concatenate(used, axis=1)]
        walks = {}
        for view, level in enumerate(levels):
            paths = [move(level, take[view][:, TRUNK]) for take in used]
            tracks = [
                SlicedTrack(100 * n + np.arange(len(p)) / RATE, p) for n, p in enumerate(paths)
            ]
            walks[str(view)] = JointWalk(level[2, 3], tracks)
        placed = place(walks, overlaps(walks), "0")
        refused += 3 - len(placed)
        found = {int(view): each.estimate.pose @ levels[int(view)] for view, each in placed.items()}
        for a, b in combinations(found, 2):
            paths = [[move(found[v], take[v][:, Joint.SPINE]) for v in (a, b)] for take in held]
            misses.append(np.median([np.median(KDTree(p).query(q)[0]) for p, q in paths]))
            framewise.append(
                np.median([np.median(np.linalg.norm(p - q, axis=1)) for p, q in paths])
            )
    rows = [
        [title, f"{100 * np.median(each):.0f} cm", f"{100 * max(each):.0f} cm"]
        for title, each in (("to the other view's path", misses), ("frame by frame", framewise))
    ]
    title = f"nw_ucla, {refused} of 20 cameras refused: the spine's distance"
    return table([title, "median pair of views", "worst"], rows)


def _pose(metres, degrees):
    return f"{100 * metres:.1f} cm, {degrees:.2f}°"


def measure() -> str:
    return f"{simulated()}\n\n{real()}"
