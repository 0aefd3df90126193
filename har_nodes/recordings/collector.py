"""Adds takes to a data set, each one safely on disk before the next begins."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from har_nodes.core.errors import InputError
from har_nodes.core.frames import RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.messages.frames import encode_skeletons
from har_nodes.recordings.datasets import follow
from har_nodes.recordings.labels import LabelRow, editing_labels, listed_labels
from har_nodes.recordings.skeleton_files import SKELETON_TOPIC, record_skeletons

_MIN_TRACKED = 0.5  # the share of a take's frames in which the person must be tracked

TakeFrame = SkeletonFrame | SilhouetteFrame | RgbdFrame


@dataclass(frozen=True)
class SavedTake:
    row: LabelRow
    frames: int
    tracked: float  # the share of the frames in which the person was tracked


@dataclass
class _Heard:
    """What a take is judged by. Images would fill the memory, so they are not kept."""

    skeletons: list[SkeletonFrame] = field(default_factory=list)
    silhouettes: list[SilhouetteFrame] = field(default_factory=list)
    has_images: bool = False

    def note(self, frame: TakeFrame) -> TakeFrame:
        if isinstance(frame, SkeletonFrame):
            self.skeletons.append(frame)
        elif isinstance(frame, SilhouetteFrame):
            self.silhouettes.append(frame)
        else:
            self.has_images = True
        return frame

    @property
    def people(self) -> Sequence[SkeletonFrame | SilhouetteFrame]:
        """The skeletons or, if those show nobody, the silhouettes."""
        if any(each.tracks for each in self.skeletons):
            return self.skeletons
        return self.silhouettes or self.skeletons


class Collector:
    def __init__(self, folder: Path, subject: str, images: bool) -> None:
        self._folder, self._subject, self._images = folder, subject, images
        folder.mkdir(parents=True, exist_ok=True)
        listed_labels(folder)  # a file that cannot be read is refused before anyone has performed

    def add(self, label: str, frames: Iterable[TakeFrame]) -> SavedTake:
        """Store a take and list it. One that is no use is refused, and leaves nothing."""
        path = self._new_path(label)
        heard = _Heard()
        try:
            if self._images:
                _write_with_images(path, map(heard.note, frames))
            else:
                noted = map(heard.note, frames)
                record_skeletons(path, (each for each in noted if isinstance(each, SkeletonFrame)))
            take = self._check(LabelRow(path.name, self._subject, label), heard)
        except (InputError, OSError):
            path.unlink(missing_ok=True)
            raise
        with editing_labels(self._folder) as rows:
            rows.append(take.row)
        return take

    def remove(self, take: SavedTake) -> None:
        """Delete a take that has been recorded again."""
        with editing_labels(self._folder) as rows:
            rows[:] = [row for row in rows if row.recording != take.row.recording]
        (self._folder / take.row.recording).unlink()

    def _new_path(self, label: str) -> Path:
        stem = re.sub(r"[^\w-]+", "_", f"{label}_{self._subject}").lstrip("-")[:80]
        suffix = ".mcap" if self._images else ".csv.gz"
        paths = (self._folder / f"{stem}_t{number}{suffix}" for number in count(1))
        listed = {row.recording for row in listed_labels(self._folder)}
        return next(path for path in paths if not path.exists() and path.name not in listed)

    def _check(self, row: LabelRow, heard: _Heard) -> SavedTake:
        if self._images and not heard.has_images:
            raise InputError("no images came on depth/image")
        frames = heard.people
        if not frames:
            raise InputError("no frames came on skeletons/raw")
        own = follow(frames, None, "the take", "record one person at a time")
        tracked = len(own) / len(frames)
        if tracked < _MIN_TRACKED:
            raise InputError(f"the person was tracked in only {tracked:.0%} of the frames")
        return SavedTake(row, len(frames), tracked)


def _write_with_images(path: Path, frames: Iterable[TakeFrame]) -> None:
    from har_nodes.recordings.bags import write_bag
    from har_nodes.recordings.rgbd_bags import add_rgbd

    found = False  # with no skeletons at all, the bag is one of depth alone
    with write_bag(path) as bag:
        for frame in frames:
            if isinstance(frame, RgbdFrame):
                add_rgbd(bag, frame)
            elif isinstance(frame, SkeletonFrame) and (found := found or bool(frame.tracks)):
                bag.write(SKELETON_TOPIC, frame.stamp, encode_skeletons(frame, bag.new))
