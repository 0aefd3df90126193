"""A robot's volume from its URDF: shapes on the links' frames that hold the collision geometry."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from har_nodes.core.enclosing import PaddedBox, enclose, enclose_mesh
from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import rpy_degrees

if TYPE_CHECKING:
    import yourdfpy

MAX_URDF_BYTES = 16 << 20
MAX_URDF_SHAPES = 256
_SIDES = 48  # of the polygon that stands for a circle
_OUTSIDE = 1 / np.cos(np.pi / _SIDES)  # so that its sides, too, lie outside the circle
_TURNS = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)


def is_urdf_topic(name: str) -> bool:
    return name.endswith("robot_description")


def read_urdf(name: str, folder: Path) -> tuple[Shape, ...]:
    """The shapes of a file, which is named as a mesh may be. `folder` is the robot file's."""
    path = _find(name, folder)
    try:
        if path.stat().st_size > MAX_URDF_BYTES:
            raise InputError(f"{path}: larger than {MAX_URDF_BYTES >> 20} MB")
        return urdf_shapes(path.read_bytes(), str(path), path.parent)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def urdf_shapes(urdf: str | bytes, where: str, folder: Path = Path()) -> tuple[Shape, ...]:
    """Rigidly joined links share the frame of the first, so /tf need not carry the rest."""
    robot = _parse(urdf, where)
    joints = {joint.child: joint for joint in robot.joints}
    boxes: dict[str, list[PaddedBox]] = defaultdict(list)
    for link in robot.links:
        frame, pose = _carrier(link.name, joints, where)
        # A link that is drawn but has no collision geometry is in the way all the same.
        for part in link.collisions or link.visuals:
            origin = pose if part.origin is None else pose @ part.origin
            try:
                boxes[frame] += _enclose(part.geometry, origin, folder)
            except InputError as error:
                raise InputError(f"{where}: link '{link.name}': {error}") from None
    _fix_wheels(boxes, joints, where)
    shapes = tuple(_shape(frame, box, where) for frame in boxes for box in _outermost(boxes[frame]))
    if not 0 < len(shapes) <= MAX_URDF_SHAPES:
        raise InputError(
            f"{where}: gives {len(shapes)} shapes, and 1 to {MAX_URDF_SHAPES} are needed"
        )
    return shapes


def _parse(urdf: str | bytes, where: str) -> "yourdfpy.Robot":
    try:
        import yourdfpy
    except ImportError:
        raise InputError(f"{where}: reading a URDF needs yourdfpy; see docs/install.md") from None
    try:  # yourdfpy would skip what is not well formed, and a link would go missing unnoticed
        root = ElementTree.fromstring(urdf)
    except ElementTree.ParseError as error:
        raise InputError(f"{where}: not valid XML: {error}") from None
    if any("xacro" in each.tag or "${" in str(each.attrib) for each in root.iter()):
        raise InputError(f"{where}: is a xacro file; expand it first: xacro FILE > robot.urdf")
    for each in root.findall("*"):
        if each.tag not in ("link", "joint"):  # faults in other parts are of no concern here
            root.remove(each)
    try:
        text = io.BytesIO(ElementTree.tostring(root))
        return yourdfpy.URDF.load(text, build_scene_graph=False, load_meshes=False).robot
    except Exception as error:  # it has no error of its own for a missing or misspelt attribute
        raise InputError(f"{where}: not a valid URDF: {error!r}") from None


def _carrier(link: str, joints: dict[str, "yourdfpy.Joint"], where: str) -> tuple[str, Array]:
    """The highest link that this one is rigidly joined to, and its pose in that one."""
    pose = np.eye(4)
    for _ in range(len(joints) + 1):
        joint = joints.get(link)
        # A base's place in the world is /tf's to give, and a calibration's to correct.
        if joint is None or joint.type != "fixed" or link == "base_link":
            return link, pose
        link, pose = joint.parent, _origin(joint) @ pose
    raise InputError(f"{where}: the joints above '{link}' form a loop")


def _origin(joint: "yourdfpy.Joint") -> Array:
    return np.eye(4) if joint.origin is None else np.asarray(joint.origin)


def _enclose(geometry: "yourdfpy.Geometry", pose: Array, folder: Path) -> list[PaddedBox]:
    if geometry.box:
        boxes = [PaddedBox(np.eye(4), np.abs(geometry.box.size))]
    elif geometry.sphere:
        boxes = [PaddedBox(np.eye(4), np.zeros(3), abs(geometry.sphere.radius))]
    elif cylinder := geometry.cylinder:
        rim = _OUTSIDE * cylinder.radius * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
        ends = [np.insert(rim, 2, side * cylinder.length / 2, axis=1) for side in (-1, 1)]
        boxes = [enclose(np.concatenate(ends))]
    elif mesh := geometry.mesh:
        vertices, edges = _load_mesh(_find(mesh.filename, folder))
        boxes = enclose_mesh(vertices * (1 if mesh.scale is None else mesh.scale), edges)
    else:
        raise InputError("its geometry is no box, sphere, cylinder or mesh")
    return [replace(each, pose=pose @ each.pose) for each in boxes]


def _load_mesh(path: Path) -> tuple[Array, Array]:
    """Vertices and edges, in metres as ROS takes them: only a COLLADA file has a unit."""
    import trimesh

    if not path.is_file():
        raise InputError(f"{path}: no such mesh")
    try:
        scene = trimesh.load_scene(path, skip_materials=True)
        if path.suffix.lower() == ".dae" and scene.units:
            scene = scene.convert_units("meters")
        mesh = scene.to_mesh()
    except Exception as error:  # each format's reader fails in a way of its own
        raise InputError(f"{path}: cannot be read as a mesh: {error!r}") from None
    if not len(mesh.faces) or not np.isfinite(mesh.vertices).all():
        raise InputError(f"{path}: holds no triangles")
    return np.asarray(mesh.vertices), np.asarray(mesh.edges_unique)


def _find(name: str, folder: Path) -> Path:
    """A package is looked for in the sourced workspaces, and else in and around `folder`."""
    if not name.startswith("package://"):
        plain = unquote(name.removeprefix("file://")) if name.startswith("file://") else name
        return folder / Path(plain).expanduser()
    package, _, rest = name.removeprefix("package://").partition("/")
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    around = [folder.resolve(), *folder.resolve().parents]
    for parent in (*(Path(each) / "share" for each in prefixes), *around):
        if (parent / package / rest).is_file():
            return parent / package / rest
    raise InputError(f"{name} was not found; source the workspace that holds '{package}'")


def _fix_wheels(
    boxes: dict[str, list[PaddedBox]], joints: dict[str, "yourdfpy.Joint"], where: str
) -> None:
    """Give all that a wheel or a caster can sweep to its parent: /tf often lacks their angles."""
    from scipy.spatial.transform import Rotation

    def carried_by(frame: str) -> list[str]:
        return [c for c, j in turning.items() if _carrier(j.parent, joints, where)[0] == frame]

    turning = {child: joint for child, joint in joints.items() if joint.type != "fixed"}
    for _ in range(2):  # a caster's wheel, and then its fork
        for frame, joint in list(turning.items()):
            if joint.type != "continuous" or not boxes.get(frame) or carried_by(frame):
                continue
            axis = np.array([1.0, 0, 0] if joint.axis is None else joint.axis)
            turns = Rotation.from_rotvec(np.outer(_TURNS, axis / np.linalg.norm(axis))).as_matrix()
            points = np.concatenate([each.content[0] for each in boxes[frame]])
            swept = enclose(np.concatenate([*(points @ turns)]))
            arcs = (_OUTSIDE - 1) * float(np.linalg.norm(points, axis=1).max())  # beyond the chords
            padding = arcs + max(each.content[1] for each in boxes[frame])
            swept = replace(swept, radius=swept.radius + padding, held=None)
            # An arm's last link may turn without end too, but it sweeps far more than it fills.
            if swept.bulk < 2.5 * sum(each.bulk for each in boxes[frame]):
                parent, pose = _carrier(joint.parent, joints, where)
                boxes[parent].append(replace(swept, pose=pose @ _origin(joint) @ swept.pose))
                del boxes[frame], turning[frame]


def _outermost(boxes: list[PaddedBox]) -> Iterator[PaddedBox]:
    """Without those that lie inside another."""
    kept: list[PaddedBox] = []
    for box in sorted(boxes, key=lambda each: -each.bulk):
        if (box.radius or box.size.any()) and not any(each.holds(box) for each in kept):
            kept.append(box)
            yield box


def _shape(frame: str, box: PaddedBox, where: str) -> Shape:
    at, size = tuple(box.pose[:3, 3].tolist()), tuple(box.size.tolist())
    try:
        return Shape(frame, at, rpy_degrees(box.pose), box.radius, size)
    except InputError as error:
        raise InputError(f"{where}: link '{frame}': {error}; is a mesh's scale missing?") from None
