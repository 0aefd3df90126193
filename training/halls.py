"""Random halls with people and things in them, rendered with no sensor noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.hall_scenes import POSTURES, Random, box, boxes, furniture, rack
from har_nodes.core.frames import Array, Camera, RgbdFrame
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.simulation import motions
from har_nodes.simulation.actor import Spot
from har_nodes.simulation.body import CHANNELS, POSE_SIZE, Physique
from har_nodes.simulation.camera import capsules
from har_nodes.simulation.raster import Canvas
from har_nodes.simulation.room import Box, Capsule, Room, Shapes, Viewpoint, bed, chair, table
from har_nodes.vision.silhouettes.gravity import RoomLayout
from har_nodes.vision.silhouettes.grid import FAR, Grid

VIEWS = 3  # of each hall
REAL_ROOMS = 0.3  # for each simulated hall
RELIEF_CELL = 0.01  # metres
FIRST_RELIEF = 10  # the owner of the first real person, after those of the simulated ones
DARK = -1  # the owner of things that may return no depth, as screens do


@dataclass(frozen=True)
class Rendering:
    camera: Camera
    floor: Array
    depth: Array  # (120, 160) metres
    owner: Array  # (120, 160) int8: a person's number from 1, DARK, or 0 for any other thing
    real: bool = False  # the things are from a real image, and have its noise


def real_people(folder: Path, random: Random) -> list[Array]:
    """Reliefs of people filmed on a blank background: metres behind their middle, or NaN."""
    reliefs = []
    for path in sorted(folder.glob("*_t1.mcap")):
        frames = list(read_rgbd(path))
        for index in random.choice(len(frames), 3):
            depth = frames[index].depth.astype(np.float32) / 1000
            middle = float(np.median(depth[depth > 0]))
            depth[np.abs(depth - middle) > 0.8] = np.nan
            left, top, width, height = cv2.boundingRect(np.isfinite(depth).view(np.uint8))
            zoom = middle / frames[index].camera.fx / RELIEF_CELL
            relief = depth[top : top + height, left : left + width] - middle
            reliefs.append(cv2.resize(relief, None, None, zoom, zoom, cv2.INTER_NEAREST))
    return reliefs


def renderings(
    random: Random, reliefs: Sequence[Array], empty: Sequence[RgbdFrame]
) -> Iterator[Rendering]:
    """Simulated halls, and among them real `empty` rooms with people drawn in."""
    while True:
        if random.random() < REAL_ROOMS:
            yield _in_real_room(random, reliefs, empty[random.integers(len(empty))])
        left, right = np.exp(random.uniform(math.log(0.6), math.log(7), 2))
        low, high = (-2, -right, 0), (random.uniform(3.5, 12), left, random.uniform(2.4, 5))
        things = [shape for _ in range(random.integers(11)) for shape in _thing(random)]
        people = []
        for _ in range(random.integers(5)):
            x = random.uniform(0.5, min(high[0], 7))
            y = random.uniform(max(-right, -0.5 * x), min(left, 0.5 * x))
            body, joints, nearby = _person(random, (x, y), low, high)
            people.append((body, joints))
            things += nearby
        clutter = [shape for _ in range(random.integers(-4, 4)) for shape in _desk(random)]
        for _ in range(VIEWS):
            canvas = _canvas(random, Room(low, high, tuple(things)))
            for shape, lean, owner in clutter:
                _draw_leaning(canvas, shape, lean, owner)
            for owner, (body, joints) in enumerate(people, 1):
                for capsule in capsules(body, canvas.view.to_camera(joints)):
                    canvas.capsule(*capsule, owner)
            for owner in range(FIRST_RELIEF, FIRST_RELIEF + random.integers(-1, 3)):
                _draw_relief(canvas, reliefs[random.integers(len(reliefs))], random, owner)
            if np.mean(canvas.depth > 0.45) > 0.6:
                floor = canvas.view.floor.astype(np.float32)
                yield Rendering(canvas.camera, floor, canvas.depth, canvas.owner.astype(np.int8))


def _in_real_room(random: Random, reliefs: Sequence[Array], frame: RgbdFrame) -> Rendering:
    """People drawn into a real room, which is scaled so that it is not always the same."""
    grid, scale = Grid(frame.camera), random.uniform(0.6, 1.2)
    x, y, z, height = RoomLayout(grid, grid.sample(frame.depth)).floor.tolist()
    tilt, roll = np.degrees([math.asin(-z), math.atan2(-x, -y)])
    view = Viewpoint((0, 0), height * scale, tilt, 0, roll)
    top, left = random.integers(grid.step, size=2)
    depth = frame.depth[top :: grid.step, left :: grid.step] * np.float32(scale / 1000)
    depth[depth == 0] = FAR
    camera = Camera(160, 120, grid.focal, grid.focal, 79.5, 59.5)
    blank = np.zeros((*depth.shape, 3), np.uint8), np.zeros(depth.shape, np.int32)
    canvas = Canvas(camera, view, depth, *blank)
    for owner in range(1, random.integers(1, 5)):
        ahead = random.uniform(1.8, 6) * scale
        at = (ahead, random.uniform(-0.5, 0.5) * ahead)
        body, joints, _ = _person(random, at, (0, -4, 0), (6.5 * scale, 4, 3))
        for capsule in capsules(body, view.to_camera(joints)):
            canvas.capsule(*capsule, owner)
    for owner in range(FIRST_RELIEF, FIRST_RELIEF + random.integers(3)):
        _draw_relief(canvas, reliefs[random.integers(len(reliefs))], random, owner)
    return Rendering(camera, view.floor, canvas.depth, canvas.owner.astype(np.int8), real=True)


def _canvas(random: Random, room: Room) -> Canvas:
    height = random.uniform(0.2, 1.4) if random.random() < 0.75 else random.uniform(1.4, 2.39)
    at = (random.uniform(-1, 2.5), random.uniform(-0.3, 0.3))
    tilt, roll = random.uniform(-4, 17) * height, random.normal(0, 2.5 * height)
    focal = random.uniform(80, 165) if random.random() < 0.6 else 131.0
    view = Viewpoint(at, height, tilt, random.normal(0, 12), roll)
    return Canvas.of(room, Camera(160, 120, focal, focal, 79.5, 59.5), view)


def _thing(random: Random) -> Shapes:
    x = random.uniform(1.5, 7)
    at = (x, random.uniform(-0.3, 0.3) * x)
    kind = random.random()
    if kind < 0.1:  # a rack at any angle
        turn = random.choice([0, 90, random.uniform(0, 180)])
        aside = (x, math.copysign(random.uniform(0.4, 1.5), at[1]))
        return tuple(_turned(shape, aside, turn) for shape in rack(random, aside))
    if kind < 0.22:  # a heap of cartons
        sizes = random.uniform(0.12, 0.6, (random.integers(2, 6), 3))
        lifts = (np.cumsum(sizes[:, 2]) - sizes[:, 2]) * random.integers(2)
        spread = 0.05 if lifts.any() else 0.3
        return tuple(
            box(at + random.normal(0, spread, 2), size, random.normal(0, 20), lift)
            for size, lift in zip(sizes, lifts, strict=True)
        )
    if kind < 0.24:
        return bed(at, random.uniform(0, 360))
    return (boxes if kind < 0.7 else furniture)(random, at)


def _turned(shape: Box, about: Spot, degrees: float) -> Box:
    x, y, z = shape.center
    at = complex(*about) + complex(x - about[0], y - about[1]) * 1j ** (degrees / 90)
    return replace(shape, center=(at.real, at.imag, z), facing=shape.facing + degrees)


def _desk(random: Random) -> Iterator[tuple[Box | Capsule, float, int]]:
    """A desk with screens, cases and cables, and chairs: each shape, its lean and its owner."""
    x = random.uniform(2, 7)
    at, facing = np.array((x, random.uniform(-0.45, 0.45) * x)), random.uniform(0, 180)
    shapes = table(at, facing)
    for _ in range(random.integers(3)):
        shapes += chair(at + random.normal(0, 0.5, 2), random.uniform(0, 360))
    yield from ((shape, 0, 0) for shape in shapes)
    for _ in range(random.integers(1, 7)):
        spot = at + random.uniform(-0.5, 0.5, 2)
        size = random.uniform((0.03, 0.1, 0.05), (0.25, 0.5, 0.45))
        lift = random.choice([0, 0.76, 0.76, 0.86])
        thing = box(spot, size, random.uniform(0, 180), lift)
        yield thing, random.normal(0, 10), DARK * random.integers(2)
        end = thing.center + random.normal(0, 0.25, 3)
        yield Capsule(thing.center, tuple(end), random.uniform(0.005, 0.018)), 0, 0


def _draw_leaning(canvas: Canvas, shape: Box | Capsule, lean: float, owner: int) -> None:
    """The simulator's boxes stand upright, so this one is drawn from a camera that leans."""
    view = canvas.view
    if isinstance(shape, Box):
        canvas.view = replace(view, tilt=view.tilt + lean)
        center = view.origin + view.to_camera(shape.center) @ canvas.view.axes
        shape = replace(shape, center=tuple(center))
    canvas.shapes((shape,), owner)
    canvas.view = view


def _person(
    random: Random, at: Spot, low: Sequence[float], high: Sequence[float]
) -> tuple[Physique, Array, Shapes]:
    """Someone in any posture, inside the walls, and often at, on or behind a box."""
    height = random.uniform(0.75, 1.3) if random.random() < 0.4 else random.uniform(1.3, 2)
    body = Physique(height, random.uniform(0.85, 1.45))
    postures = [*POSTURES.values(), {}, motions.PERCHED, {"topple": (0, 88)}, motions.CROUCHED]
    posture = postures[random.integers(len(postures))]
    pose = np.zeros(POSE_SIZE)
    for name, values in (motions.STANDING | posture | {"facing": random.uniform(0, 360)}).items():
        pose[CHANNELS[name]] = values
    for name, spread in (("trunk", 8), ("arm", 35), ("leg", 12)):
        for channel in (where for key, where in CHANNELS.items() if key.endswith(name)):
            pose[channel] += random.normal(0, spread * random.random() ** 2, len(pose[channel]))
    pose[CHANNELS["gait"]] = (0 if posture else random.integers(2)), random.random()
    joints = body.joints(pose[None])[0]
    joints[:, :2] += at - joints[:, :2].mean(axis=0)
    if random.random() < 0.25:  # as far as the end wall or a side wall allows
        joints[:, :2] += random.choice([(20, 0), (0, 20), (0, -20)])
    margin = 0.8 * body.flesh[:, None]
    joints[:, :2] -= np.maximum((joints + margin).max(axis=0) - high, 0)[:2]
    joints[:, :2] += np.maximum(low - (joints - margin).min(axis=0), 0)[:2]
    least, most = (joints - margin).min(axis=0), (joints + margin).max(axis=0)
    (x, y, _), size = (least + most) / 2, random.uniform(0.3, 1.2, 3)
    kind = random.integers(9)
    if kind in (0, 5):  # on a box that is larger than they are, or just as large
        joints[:, 2] += size[2] * 0.8
        top = (most - least)[:2] + random.uniform(0, 0.5, 2) * (kind == 0)
        return body, joints, (box((x, y), (*top, size[2] * 0.8)),)
    cover = (*size[:2], most[2] * random.uniform(0.3, 0.8))
    nearby = {  # a box beside them, before them or behind them; a table; or else nothing
        1: (box((x, random.choice([most[1] + size[1] / 2, least[1] - size[1] / 2])), size),),
        2: (box((least[0] - size[0] / 2, y + random.normal(0, 0.2)), cover),),
        3: (box((most[0] + size[0] / 2, y), size * (1, 1.5, 1.5)),),
        4: table((least[0] - 0.3, y), random.normal(0, 20)),
    }
    return body, joints, nearby.get(int(kind), ())


def _draw_relief(canvas: Canvas, relief: Array, random: Random, owner: int) -> None:
    """Stand a real person's relief upright before the camera, or lay it on its side."""
    view, camera = canvas.view, canvas.camera
    if random.random() < 0.2:
        relief = np.rot90(relief, random.choice([1, 3]))
    scale = random.uniform(0.55, 1.1) if random.random() < 0.3 else random.uniform(0.9, 1.1)
    ahead, cell = random.uniform(0.8, 6.5), RELIEF_CELL * scale
    sunk = random.uniform(0, 0.3) * len(relief) * cell * (random.random() < 0.3)  # as if seated
    rows, columns = np.indices(canvas.depth.shape)
    rays = camera.unproject(columns.ravel(), rows.ravel(), 1.0) @ view.axes
    x, y, z = rays.T.reshape(3, *rows.shape)
    reach = ahead / np.maximum(x, 0.01)
    u = (reach * y - random.uniform(-0.55, 0.55) * ahead) / cell * random.choice([-1, 1])
    v = len(relief) - (view.height + reach * z + sunk) / cell
    maps = (u + relief.shape[1] / 2).astype(np.float32), v.astype(np.float32)
    behind = cv2.remap(np.ascontiguousarray(relief), *maps, cv2.INTER_NEAREST, borderValue=np.nan)
    depth = reach + behind * scale
    shows = (depth < canvas.depth) & (depth > 0.2)
    canvas.depth[shows], canvas.owner[shows] = depth[shows], owner
