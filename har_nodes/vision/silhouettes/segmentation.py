"""From foreground cells to one body for each person: fill by depth, join parts, split groups."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.silhouettes.bodies import Body, SampledDepth, depth_step, offset

MIN_CELLS = 6
MIN_PART = 0.006  # m², half a hand
MAX_PARTS = 128
LIMB = 0.16  # m², both arms
APART = 0.3  # metres between two people's centres, at the least
CLOSE = 0.22  # and between two who were tracked apart until now
BIN = 0.07  # metres

_SQUARE = np.ones((2, 2), np.uint8)


class Hint(NamedTuple):
    """Where a tracked person is expected."""

    place: complex
    top: float
    lying: bool
    resting: Body | None  # as last seen alone, if they keep still


def components(view: SampledDepth, foreground: Array) -> list[Body]:
    """The connected surfaces in a bool image, largest first.

    This is the paper's flood fill by depth, run from every cell at once: taking out the far side
    of each step in depth leaves regions that plain labelling tells apart.
    """
    solid = cv2.erode(foreground.view(np.uint8), _SQUARE, anchor=(0, 0))
    left, top, width, height = cv2.boundingRect(solid)
    if not width:
        return []
    window = np.s_[top : top + height + 1, left : left + width + 1]
    solid = cv2.dilate(solid[window], _SQUARE, anchor=(1, 1))  # flying pixels are gone
    depth = view.depth[window]
    others = cv2.copyTo(depth, solid, np.full_like(depth, np.inf))
    nearest = cv2.erode(others, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    solid &= depth - depth_step(depth) < nearest
    labels = cv2.connectedComponents(solid, connectivity=4, ltype=cv2.CV_16U)[1]
    inside = np.flatnonzero(solid.view(bool))
    labels = labels.take(inside)
    columns = view.grid.shape[1]
    cells = inside + inside // solid.shape[1] * (columns - solid.shape[1]) + (top * columns + left)
    sizes = np.bincount(labels).tolist()
    everything = view.body(cells.take(np.argsort(labels, kind="stable")))
    spans = [(n, end) for n, end in zip(sizes, accumulate(sizes), strict=True) if n >= MIN_CELLS]
    parts = [everything.part(slice(end - n, end)) for n, end in sorted(spans)[-MAX_PARTS:]]
    return sorted((part for part in parts if part.area > MIN_PART), key=lambda part: -part.area)


def assemble(parts: Sequence[Body], hints: Sequence[Hint] = ()) -> list[Body]:
    """One body for each person, from surfaces that may hold a limb or a whole group."""
    pieces = [piece for part in parts for piece in _split(part, parts, hints)]
    bodies: list[Body] = []
    likeliest = cache(lambda body: min(hints, key=partial(_mismatch, body)))
    for piece in sorted(pieces, key=lambda piece: -piece.area):
        owners = [body for body in bodies if _within_reach(piece, body)]
        if len(hints) > 1:
            owners = [body for body in owners if not _are_two_people(piece, body, likeliest)]
        if owners:
            owner = min(owners, key=lambda body: abs(body.place - piece.place))
            bodies[bodies.index(owner)] = owner + piece
        else:
            bodies.append(piece)
    return bodies


def _within_reach(part: Body, body: Body) -> bool:
    """Whether `part` can be a piece of `body`, cut off by a hole or by something in front."""
    distance = abs(part.place - body.place)
    return distance <= 1.2 and distance <= _reach(part, body)


def _are_two_people(part: Body, body: Body, likeliest: Callable[[Body], Hint]) -> bool:
    """Whether each is where a different person is expected."""
    ours, theirs = likeliest(part), likeliest(body)
    apart = abs(part.place - body.place) > CLOSE or ours.lying or theirs.lying
    return ours is not theirs and apart and _mismatch(part, ours) < 1.5 * APART


def _reach(part: Body, body: Body) -> float:
    """How far apart two pieces of these kinds can be in one person, in metres."""
    lower, upper = (part, body) if part.top < body.top else (body, part)
    if part.view.floor is not None and lower.top < 1.05:
        return 1.2 if upper.top < 1.05 else 0.7  # lying down, or legs
    behind = abs(part.place) - abs(body.place) > APART  # someone else, looking over a shoulder
    if part.area < LIMB and not behind and part.span < 1.0:
        return 0.45 if part.at_edge else 0.9  # at the edge, a whole person can show as little
    legs = lower.height < 0.9 and lower.top < upper.top - 0.25
    return 0.6 if legs else APART


def _mismatch(body: Body, hint: Hint) -> float:
    """Metres between a piece and an expected person, who may be taller but hardly shorter."""
    above = body.top - hint.top
    return offset(body.place, hint.place) + max(0.5 * above, -0.05 * above)


def _claims(part: Body, parts: Sequence[Body], hints: Sequence[Hint]) -> list[Hint]:
    """The people expected in `part` rather than in another."""
    near = [hint for hint in hints if abs(hint.place - part.place) < 1.2]
    if len(near) < 2:
        return near
    rivals = [other for other in parts if other is not part and other.area > LIMB]
    return [
        hint
        for hint in near
        if all(abs(hint.place - other.place) > APART for other in rivals)
        and np.hypot(*(part.points[:2] - [[hint.place.real], [hint.place.imag]])).min() < APART
    ]


def _split(body: Body, others: Sequence[Body], everyone: Sequence[Hint]) -> list[Body]:
    """Part people who touch: between their heads, around one who has not moved, or by range."""
    if body.area < 0.1 or body.footprint[0] < 0.5:
        return [body]
    hints = _claims(body, others, everyone)
    least = 0.03 if len(hints) > 1 else 0.25  # m² for each
    if body.area < 2 * least:
        return [body]
    cuts = [_between_heads(body)]
    if len(hints) > 1:
        cuts += [_unmoved(body, hint.resting) for hint in hints if hint.resting]
        cuts.append(_by_range(body, hints))
    for cut in cuts:
        if cut is None or not least < body.areas[cut].sum() < body.area - least:
            continue
        halves = body.part(cut), body.part(~cut)
        beneath = any(hint.lying for hint in hints) and abs(halves[0].top - halves[1].top) > APART
        if beneath or abs(halves[0].place - halves[1].place) > (CLOSE if len(hints) > 1 else APART):
            return [b for half in halves for b in _split(half, halves, hints)]
    return [body]


def _between_heads(body: Body) -> Array | None:
    """The cells on one side of the deepest dip in the upper body's bulk, seen from above."""
    if body.height < 1.0:
        return None
    direction = body.footprint[2]
    along = body.points[0] * direction.real + body.points[1] * direction.imag
    position = (along - along.min()) / BIN
    bins = position.astype(np.intp)
    weights = np.maximum(body.points[2] - (body.top - 0.8), 0) * body.areas
    # Sharing each cell between two bins keeps the grid's own pattern out of the result.
    upper = weights * (position - bins)
    bulk = np.bincount(bins + 1, upper)
    bulk[:-1] += np.bincount(bins, weights - upper)
    peaks = np.minimum(np.maximum.accumulate(bulk), np.maximum.accumulate(bulk[::-1])[::-1])
    dip = int(np.argmax(peaks - bulk))
    deep = bulk[dip] < 0.65 * peaks[dip] and peaks[dip] > 0.08 * BIN
    return position < dip if deep else None


def _by_range(body: Body, hints: Sequence[Hint]) -> Array | None:
    """The cells of the nearer of two people, one of whom is expected behind the other."""
    near, *_, far = sorted(abs(hint.place) for hint in hints)
    ranges = np.hypot(*body.points[:2])
    between = np.abs(ranges - (near + far) / 2) < (far - near) / 8
    if far - near < 1.5 * APART or between.mean() > 0.25 or any(hint.lying for hint in hints):
        return None
    return ranges < (near + far) / 2


def _unmoved(body: Body, before: Body) -> Array:
    """The cells that were part of `before` and are still as far away."""
    change = np.abs(body.view.depth.take(body.cells) - before.view.depth.take(body.cells))
    return body.view.grid.mask(before.cells).take(body.cells) & (change < 0.1)
