"""Skeleton recordings: tables with a row per person per frame, and bags of `SkeletonArray`."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from math import nan
from operator import itemgetter
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, SkeletonFrame
from har_nodes.core.joints import JOINT_NAMES
from har_nodes.core.limits import MAX_PEOPLE
from har_nodes.messages.frames import encode_skeletons
from har_nodes.recordings.skeleton_checks import UnitCheck
from har_nodes.recordings.tables import RowWriter, Table, open_table, replace_table, write_table

log = logging.getLogger(__name__)

SKELETON_TOPIC = "/har/skeletons/raw"
FILE_FRAME_ID = "camera_optical_frame"

_POSITIONS = [f"{joint}_{axis}" for joint in JOINT_NAMES for axis in "xyz"]
_CONFIDENCES = [f"{joint}_confidence" for joint in JOINT_NAMES]
_VALUES = _POSITIONS + _CONFIDENCES
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_BLOCK = 256  # frames turned into arrays at once

#: A frame's stamp, and each track's values.
_Rows = tuple[int, dict[int, list[float]]]


def is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))


def read_skeletons(path: Path | str, topic: str | None = None) -> Iterator[SkeletonFrame]:
    """The frames of a skeleton file, or of a bag's `SkeletonArray` topic, as a stream."""
    path = Path(path).expanduser()
    return _read_table(path) if is_table(path) else _read_bag(path, topic)


def write_skeletons(
    path: Path | str, frames: Iterable[SkeletonFrame], confidence: bool = True
) -> None:
    """Write a skeleton file or, by its suffix, a bag. A file may leave out the `confidence`."""
    path = Path(path).expanduser()
    if is_table(path):
        names = _VALUES if confidence else _POSITIONS
        with replace_table(path, ["time", "track", *names]) as write:
            _write_rows(write, frames, names)
    elif path.suffix in (".mcap", ".db3", ""):
        _write_bag(path, frames)
    else:
        raise InputError(f"{path}: use .csv, .csv.gz, .mcap, .db3, or no suffix for a bag folder")


def record_skeletons(path: Path, frames: Iterable[SkeletonFrame]) -> None:
    """Write a skeleton file that grows as live frames come, so that a crash keeps them."""
    with write_table(path, ["time", "track", *_VALUES]) as write:
        _write_rows(write, frames, _VALUES)


def _read_bag(path: Path, topic: str | None) -> Iterator[SkeletonFrame]:
    from har_nodes.recordings.bags import open_bag
    from har_nodes.recordings.body_bags import skeletons_in

    with open_bag(path) as bag:
        yield from skeletons_in(bag, topic)


def _write_bag(path: Path, frames: Iterable[SkeletonFrame]) -> None:
    from har_nodes.recordings.bags import write_bag

    with write_bag(path) as bag:
        received = 0
        for frame in frames:
            received = max(received + 1, frame.stamp)  # players sort by it, and the order must stay
            bag.write(SKELETON_TOPIC, received, encode_skeletons(frame, bag.new))


def _read_table(path: Path) -> Iterator[SkeletonFrame]:
    with open_table(path, ("time", "track")) as table:
        names = _value_columns(table)
        places = [_VALUES.index(name) for name in names]
        rows = _rows_by_frame(table, names)
        units, empty = UnitCheck(path), True
        while block := list(islice(rows, _BLOCK)):
            read = [person for _, people in block for person in people.values()]
            values = np.full((len(read), len(_VALUES)), nan, np.float32)
            with np.errstate(over="ignore"):
                values[:, places] = np.reshape(read, (len(read), len(places)))
            positions, confidence = _split(values)
            units.add(positions, [stamp for stamp, _ in block])
            if len(block) < _BLOCK:  # a short file is refused before any of it is used
                units.finish()
            empty = False
            start = 0
            for stamp, people in block:
                own = slice(start, start := start + len(people))
                yield SkeletonFrame(
                    stamp, FILE_FRAME_ID, tuple(people), positions[own], confidence[own]
                )
        units.finish()
        if empty:
            raise table.error("no frames below the header")


def _value_columns(table: Table) -> list[str]:
    absent = [j for j in JOINT_NAMES if not any(f"{j}_{a}" in table.columns for a in "xyz")]
    if len(absent) == len(JOINT_NAMES):
        raise table.error("no joint columns, such as head_x, head_y, head_z")
    for name in _POSITIONS:
        if name not in table.columns and name[:-2] not in absent:
            raise table.error(f"no column {name}")
    if absent:
        log.warning("%s: no columns for %s; taken as missing", table.path, ", ".join(absent))
    return [name for name in _VALUES if name in table.columns]


def _rows_by_frame(table: Table, names: list[str]) -> Iterator[_Rows]:
    time_and_track = itemgetter(table.columns["time"], table.columns["track"])
    value_cells = itemgetter(*(table.columns[name] for name in names))
    frame: _Rows | None = None
    for row in table:
        time, track_cell = time_and_track(row)
        stamp = int(table.seconds(time, "time") * SECOND)
        if abs(stamp) >= 2**31 * SECOND:
            raise table.error(f"time is {time}, which is too large to be seconds")
        cells = value_cells(row)
        nobody = not track_cell.strip() and not "".join(cells).strip()
        track = None if nobody else table.track(track_cell)
        # A track that comes twice begins a second frame with the same stamp.
        if frame is None or frame[0] != stamp or track in frame[1]:
            if frame:
                yield frame
            frame = stamp, {}
        if track is None:
            continue
        if len(frame[1]) == MAX_PEOPLE:
            raise table.error(f"more than {MAX_PEOPLE} people in one frame")
        try:
            plain = [cell or "nan" for cell in cells] if "" in cells else cells
            frame[1][track] = list(map(float, plain))
        except ValueError:
            frame[1][track] = [
                nan if cell.strip().lower() in _MISSING else float(table.number(cell, name))
                for cell, name in zip(cells, names, strict=True)
            ]
    if frame:
        yield frame


def _split(values: Array) -> tuple[Array, Array]:
    """Positions (n, 20, 3) and confidences (n, 20) from rows of all the value columns."""
    positions = values[:, : len(_POSITIONS)].reshape(-1, len(JOINT_NAMES), 3).copy()
    seen = np.isfinite(positions).all(axis=2)
    positions[~seen] = nan
    return positions, np.nan_to_num(values[:, len(_POSITIONS) :], nan=1).clip(0, 1) * seen


def _write_rows(write: RowWriter, frames: Iterable[SkeletonFrame], names: list[str]) -> None:
    for frame in frames:
        whole, part = divmod(abs(frame.stamp), SECOND)
        time = f"{'-' * (frame.stamp < 0)}{whole}.{f'{part:09d}'.rstrip('0') or 0}"
        if not frame.tracks:
            write([time] + [""] * (len(names) + 1))
            continue
        joints = frame.positions.reshape(len(frame.tracks), -1)
        values = np.hstack([joints, frame.confidence]).astype(np.float32)[:, : len(names)]
        cells = np.where(np.isfinite(values), values.astype(str), "")
        for track, row in zip(frame.tracks, cells.tolist(), strict=True):
            write([time, track, *row])
