"""Overlays as a video file: `with open_video(path) as add: add(Observation(...))`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.observation import Observation
from har_nodes.drawing.overlay import paint

_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
_RATE = 30
_LONGEST_PAUSE = 2 * SECOND


@contextmanager
def open_video(path: Path) -> Iterator[Callable[[Observation], None]]:
    """Yield a function that adds one frame. The video plays in real time, by the stamps."""
    if path.suffix.lower() not in _CODECS:
        raise InputError(f"{path}: a video is written as {' or '.join(_CODECS)}")
    with atomic(path) as draft:
        video = _Video(draft, path)
        try:
            yield video.add
        finally:
            video.release()
        video.check()


class _Video:
    def __init__(self, draft: Path, target: Path) -> None:
        self._draft, self._target = draft, target
        self._writer: cv2.VideoWriter | None = None
        self._image: Array  # the latest picture; it is repeated until the next is due
        self._stamp = 0  # of the latest observation
        self._elapsed = 0  # nanoseconds of video up to it
        self._written = 0  # frames of video

    def add(self, observation: Observation) -> None:
        if self._writer is None:
            self._begin(paint(observation))
        else:
            step = observation.stamp - self._stamp
            self._elapsed += min(step, _LONGEST_PAUSE) if step >= 0 else SECOND // _RATE
            due = round(self._elapsed * _RATE / SECOND)
            while self._written < due:
                self._write()
            if self._written == due:
                self._image = cv2.resize(paint(observation), self._image.shape[1::-1])
                self._write()
        self._stamp = observation.stamp

    def release(self) -> None:
        if self._writer is not None:
            self._writer.release()

    def check(self) -> None:
        """OpenCV says nothing when a write fails, so count what reached the file."""
        if not self._written:
            raise InputError(f"{self._target}: no frames to draw")
        capture = cv2.VideoCapture(str(self._draft))
        frames = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        capture.release()
        if frames < self._written:
            raise InputError(f"{self._target}: the video was cut short; is the disk full?")

    def _begin(self, image: Array) -> None:
        codec = _CODECS[self._draft.suffix.lower()]
        fourcc = cv2.VideoWriter_fourcc(*codec)
        self._writer = cv2.VideoWriter(str(self._draft), fourcc, _RATE, image.shape[1::-1])
        if not self._writer.isOpened():
            raise InputError(f"{self._target}: this OpenCV cannot write {codec}; try .avi")
        self._image = image
        self._write()

    def _write(self) -> None:
        assert self._writer is not None
        self._writer.write(self._image)
        self._written += 1
