"""What a label becomes in a mirror, so that right-handed takes teach the left hand too."""

import re
from collections.abc import Sequence

import numpy as np

from har_nodes.core.frames import Array

_OPPOSITES = (
    ("left", "right"),
    ("cw", "ccw"),
    ("clockwise", "counterclockwise"),
    ("clockwise", "anticlockwise"),
)
_SAMPLE = 1000  # clips compared, at most


def mirror_images(names: Sequence[str], labels: Array, plain: Array, mirrored: Array) -> Array:
    """Each label's index in a mirror: itself, its twin, or -1 if that twin is not trained.

    Twins differ by a word such as `left`, or else each one's `mirrored` clips look like the
    other's `plain` ones (clips, features). `labels` index `names`, a clip each.
    """
    images = np.arange(len(names))
    some = slice(None, None, len(labels) // _SAMPLE + 1)
    labels, plain, mirrored = labels[some], plain[some], mirrored[some]
    nearest = (np.square(plain).sum(axis=1) - 2 * mirrored @ plain.T).argmin(axis=1)
    votes = np.zeros((len(names), len(names)))
    np.add.at(votes, (labels, labels[nearest]), 1)
    mostly = votes > 0.75 * votes.sum(axis=1, keepdims=True)
    for label, twin in np.argwhere(mostly & mostly.T):
        images[label] = twin

    for label, name in enumerate(names):
        twins = twin_names(name)
        if twins:
            images[label] = next((names.index(twin) for twin in twins if twin in names), -1)
    return images


def twin_names(name: str) -> list[str]:
    """What a label that names a side or a sense of rotation might be called in a mirror."""
    words = re.split(r"([\W_])", name)
    swaps = [{a: b, b: a} for a, b in _OPPOSITES if a in words or b in words]
    return ["".join(swap.get(word, word) for word in words) for swap in swaps]
