"""The Bayesian skin model: P(skin | colour), from a table and from each person's own face.

Colours are binned by log(red / green) and log(blue / green). Brightness cancels in both, so
dark skin and dim light fall in the same bins as the light, well-lit faces of the training set.

Rebuild the table with `python -m har_nodes.vision.skin skin_pixels.csv.gz`.
"""

import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from har_nodes.core.files import atomic
from har_nodes.core.frames import Array

TABLE = Path(__file__).with_name("skin_table.npy")
BINS = 64  # along each ratio
SPAN = 1.2  # the bins cover log ratios from -SPAN to SPAN
DARK = 20  # a pixel with no channel above this has no usable colour

SURE = 0.5  # the paper's t_max: skin
LIKELY = 0.1  # the paper's t_min: skin if joined to a sure pixel

OWN_SHARE = 0.6  # of the own model in the blend: above SURE, so that it can find skin alone
MEMORY = 0.9  # of the face and body histograms, from one frame to the next

_LOG = (np.log(np.arange(256) + 1.0) * BINS / (2 * SPAN)).astype(np.float32)


def color_bins(colors: Array) -> Array:
    """The flat bin (n,) of each colour (n, 3), uint8, blue first."""
    blue, green, red = _LOG[colors].T
    row = np.clip(red - green + BINS / 2, 0, BINS - 1).astype(np.intp)
    column = np.clip(blue - green + BINS / 2, 0, BINS - 1).astype(np.intp)
    return row * BINS + column


def fit_table(colors: Array, is_skin: Array) -> Array:
    """P(skin | bin) by Bayes' rule, (BINS * BINS,) uint8 with 255 for certain."""
    bins = color_bins(colors)
    prior = is_skin.mean()
    posterior = _posterior(_density(bins[is_skin]), _density(bins[~is_skin]), prior)
    return np.rint(255 * posterior).astype(np.uint8)


def read_pixels(path: Path) -> tuple[Array, Array]:
    """The colours (n, 3) and labels (n,) of a table with the header `b,g,r,skin`."""
    rows = np.loadtxt(path, np.uint8, delimiter=",", skiprows=1)
    return rows[:, :3], rows[:, 3] == 1


@cache
def general_model() -> Array:
    """P(skin | bin) for anyone, (BINS * BINS,)."""
    return np.load(TABLE).astype(np.float32) / 255


class PersonalSkin:
    """The general model blended with one learnt from a person's face against their clothes."""

    def __init__(self) -> None:
        self._face = np.zeros(BINS * BINS, np.float32)
        self._rest = np.zeros(BINS * BINS, np.float32)

    def __call__(self, colors: Array, on_face: Array) -> Array:
        """Learn from a body's colours (n, 3), and return P(skin) (n,) for each of them."""
        bins = color_bins(colors)
        lit = colors.max(axis=1) > DARK
        self._face += (1 - MEMORY) * (_density(bins[lit & on_face]) - self._face)
        self._rest += (1 - MEMORY) * (_density(bins[lit & ~on_face]) - self._rest)
        general = general_model()[bins]
        own = _posterior(self._face[bins], self._rest[bins], prior=0.2)
        return lit * (OWN_SHARE * own + (1 - OWN_SHARE) * general)


def skin_mask(probability: Array) -> Array:
    """Which pixels of an image of P(skin) are sure, or likely and joined to a sure one."""
    count, blobs = cv2.connectedComponents((probability > LIKELY).view(np.uint8))
    has_sure = np.zeros(count, bool)
    has_sure[blobs[probability > SURE]] = True
    return has_sure[blobs]


def _density(bins: Array) -> Array:
    counts = np.bincount(bins, minlength=BINS * BINS).astype(np.float32) / max(len(bins), 1)
    # Never zero: a running mean would decay into denormal numbers, which are slow.
    return cv2.GaussianBlur(counts.reshape(BINS, BINS), (5, 5), 1.0).ravel() + 1e-12


def _posterior(skin: Array, other: Array, prior: float) -> Array:
    # The constant makes a colour that was never seen "not skin".
    return prior * skin / (prior * skin + (1 - prior) * other + 1e-5)


if __name__ == "__main__":
    with atomic(TABLE) as draft:
        np.save(draft, fit_table(*read_pixels(Path(sys.argv[1]))))
