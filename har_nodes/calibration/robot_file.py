"""Writes poses into the text of a robot file, and leaves all else as its author typed it."""

import os
from collections.abc import Iterable
from pathlib import Path

import yaml

from har_nodes.calibration.cell import CameraPose
from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.core.transforms import rpy_degrees
from har_nodes.core.urdf import is_urdf_topic


def entry_of(camera: CameraPose) -> dict[str, list[float]]:
    """To the millimetre, and to a hundredth of a degree."""
    pose = camera.estimate.pose
    return {
        "at": [round(each, 3) + 0.0 for each in pose[:3, 3].tolist()],
        "rpy_degrees": [round(each, 2) + 0.0 for each in rpy_degrees(pose)],
    }


def write_poses(source: Path, target: Path, cameras: Iterable[CameraPose]) -> None:
    data = source.read_bytes()
    encoding = yaml.reader.Reader(data).encoding or "utf-8"
    text = data.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    expected, top = yaml.safe_load(text), _children(yaml.compose(text, yaml.SafeLoader))
    poses = {each.mount.camera: entry_of(each) for each in cameras}
    edits = []
    for entry, node in zip(expected["cameras"], top["cameras"].value, strict=True):
        pose, typed = poses.get(entry["camera"], {}), _children(node)
        entry.update(pose)
        last = node.value[-1][0].start_mark  # before a key, there is always room for another
        gap = ", " if node.flow_style else newline + " " * last.column
        added = "".join(f"{key}: {pose[key]}{gap}" for key in pose if key not in typed)
        edits.append((last.index, last.index, added))
        edits += [_replacing(typed[key], str(pose[key])) for key in pose if key in typed]

    urdf = expected.get("urdf")
    moved = source.parent.resolve() != target.parent.resolve()
    if moved and urdf and not (is_urdf_topic(urdf) or "://" in urdf or urdf[0] in "/~"):
        expected["urdf"] = os.path.relpath(
            (source.parent / urdf).resolve(), target.parent.resolve()
        )
        edits.append(_replacing(top["urdf"], "'" + expected["urdf"].replace("'", "''") + "'"))

    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    try:
        faithful = yaml.safe_load(text) == expected
    except yaml.YAMLError:
        faithful = False
    if not faithful:
        raise InputError(f"{source}: its cameras share YAML anchors; type the poses in by hand")
    with atomic(target) as draft:
        draft.write_bytes(text.encode(encoding))


def _children(mapping: yaml.Node | None) -> dict[str, yaml.Node]:
    assert mapping
    return {key.value: value for key, value in mapping.value}


def _replacing(node: yaml.Node, new: str) -> tuple[int, int, str]:
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:  # one number a line
        return node.start_mark.index, node.value[-1].end_mark.index, "  " + new
    return node.start_mark.index, node.end_mark.index, new
