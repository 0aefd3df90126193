"""A sketch painted over the camera's image."""

import textwrap
import unicodedata

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera, RgbdFrame
from har_nodes.core.observation import Observation
from har_nodes.drawing.sketch import Mark, describe

#: For skeletons that come with no image: wider than a Kinect's view.
_NO_CAMERA = Camera(640, 480, 360.0, 360.0, 319.5, 239.5)
_INK = (34, 28, 24)
_FONT = cv2.FONT_HERSHEY_DUPLEX
_NEAREST, _FARTHEST = 0.2, 8.0  # metres
_SHIFT = 4  # OpenCV takes fractions of a pixel as this many low bits

_Plate = tuple[int, int, int]  # the first and last column of a label, and its row


def paint(observation: Observation) -> Array:
    """The picture (height, width, 3), blue first: on colour, else on depth, else on nothing."""
    sketch = describe(observation)
    camera = observation.rgbd.camera if observation.rgbd else _NO_CAMERA
    image = _backdrop(observation.rgbd)
    scale = max(camera.width / 640, 0.7)
    plates: list[_Plate] = []
    for mark in sketch.marks:
        color, ahead = _bgr(mark.color), mark.points[..., 2] > _NEAREST
        if mark.outline is not None and observation.rgbd:
            outline = mark.outline.astype(np.int32)
            cv2.polylines(image, [outline], True, color, round(scale), cv2.LINE_AA)
        elif not ahead.any():
            continue
        elif mark.kind == "text":
            if mark.track is not None:
                _tag(image, mark, camera, 0.55 * scale, plates)
            elif _in_view(camera, mark.points[0]):  # at the edge, it would misplace its zone
                _tag(image, mark, camera, 0.4 * scale, plates)
        elif mark.kind == "lines":
            lines = _in_front(mark.points)
            if observation.rgbd and mark.track is None:
                lines = _unhidden(lines, observation.rgbd)
            width = max(round(_width(camera, mark, ahead)), 1)
            cv2.polylines(
                image, list(_pixels(camera, lines)), False, color, width, cv2.LINE_AA, _SHIFT
            )
        else:
            radius = round(_width(camera, mark, ahead) / 2 * 2**_SHIFT)
            for center in _pixels(camera, mark.points[ahead]).tolist():
                cv2.circle(image, center, radius, color, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    if sketch.status:
        _banner(image, sketch.status, _bgr(sketch.status_color), 0.55 * scale)
    return image


def _backdrop(frame: RgbdFrame | None) -> Array:
    if frame is None:
        return np.tile(np.array(_INK, np.uint8), (_NO_CAMERA.height, _NO_CAMERA.width, 1))
    if frame.color is not None and frame.color[::8, ::8].mean() > 12:  # not in the dark
        return frame.color.copy()
    far = cv2.convertScaleAbs(frame.depth, alpha=0.2 / _FARTHEST)
    return cv2.cvtColor((230 - np.minimum(far, 200)) * (frame.depth > 0), cv2.COLOR_GRAY2BGR)


def _pixels(camera: Camera, points: Array) -> Array:
    return (camera.project(points).clip(-2e4, 2e4) * 2**_SHIFT).round().astype(np.int32)


def _in_view(camera: Camera, point: Array) -> bool:
    column, row = camera.project(point[None])[0]
    return bool(0 <= column < camera.width and 0 <= row < camera.height)


def _in_front(lines: Array) -> Array:
    """What lies in front of the camera of segments (n, 2, 3), such as a walkway's long edges."""
    lines = lines[lines[..., 2].max(axis=1) > _NEAREST]
    to_other_end = lines[:, ::-1] - lines
    behind = np.maximum(_NEAREST - lines[..., 2:], 0)
    return lines + to_other_end * behind / np.where(behind > 0, to_other_end[..., 2:], 1)


def _width(camera: Camera, mark: Mark, ahead: Array) -> float:
    """A mark's size in pixels. It stops growing at 4 m, so that it never hides the person."""
    return mark.size * camera.fx / max(float(mark.points[..., 2][ahead].mean()), 4.0)


def _unhidden(lines: Array, frame: RgbdFrame) -> Array:
    """The segments that nothing stands in front of. Long ones are always kept."""
    middles = lines.mean(axis=1)
    columns, rows = (_pixels(frame.camera, middles) >> _SHIFT).T
    height, width = frame.depth.shape
    seen = frame.depth[rows.clip(0, height - 1), columns.clip(0, width - 1)] / 1000
    long = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1) > 0.4
    return lines[long | (seen == 0) | (seen > middles[:, 2] - 0.3)]


def _tag(image: Array, mark: Mark, camera: Camera, size: float, taken: list[_Plate]) -> None:
    """Text on a plate, moved into view and off the plates in `taken`, to which it is added."""
    text = _plain(mark.text, 32)
    column, row = (_pixels(camera, mark.points)[0] >> _SHIFT).tolist()
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    pad = round(0.9 * height)
    left = max(min(column - width // 2, camera.width - width - pad), pad)
    right, wanted = left + width, max(min(row, camera.height - pad), pad)
    beside = [at for start, end, at in taken if start - 2 * pad < right and left < end + 2 * pad]
    choices = [wanted, *(at + side * (2 * pad + 2) for at in beside for side in (-1, 1))]
    free = [at for at in choices if at >= pad and all(abs(at - each) > 2 * pad for each in beside)]
    row = min(free, key=lambda at: abs(at - wanted), default=wanted)
    taken.append((left, right, row))
    cv2.line(image, (left, row), (right, row), _bgr(mark.color), 2 * pad, cv2.LINE_AA)
    cv2.putText(image, text, (left, row + height // 2 - 1), _FONT, size, _INK, 1, cv2.LINE_AA)


def _banner(image: Array, text: str, color: tuple[int, ...], size: float) -> None:
    (letter, height), _ = cv2.getTextSize("e", _FONT, size, 1)
    columns = max(image.shape[1] // letter, 10)
    lines = textwrap.wrap(_plain(text, 3 * columns), columns)
    top = image.shape[0] - height * (2 * len(lines) + 1)
    image[max(top, 0) :] = color
    for row, line in enumerate(lines, 1):
        cv2.putText(
            image, line, (height, top + 2 * height * row - 1), _FONT, size, _INK, 1, cv2.LINE_AA
        )


def _plain(text: str, limit: int) -> str:
    """OpenCV's font has only ASCII: accents are dropped, and other letters show as `?`."""
    letters = unicodedata.normalize("NFKD", text[:limit])
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return bare.encode("ascii", "replace").decode()


def _bgr(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:])[::-1])
