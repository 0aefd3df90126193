"""Depth in any unit as millimetres, and the refusal of values that cannot be in the unit assumed.

Only the plainly impossible is refused here. The tracker finds smaller errors, from the floor and
the size of people.
"""

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array

MILLIMETRE = 0.001

_NEAREST, _FARTHEST = 0.02, 30.0  # metres; no depth camera sees only what lies outside these
_LEAST_SHARE = 0.05  # of the measured pixels; a simulator's sky may fill all the rest
_ROOM = (0.7, 12.0)  # metres: a room's median depth
_UNITS = {
    1.0: "metres",
    MILLIMETRE: "millimetres",
    0.01: "centimetres",
    0.0001: "tenths of a millimetre",
}


def to_millimetres(depth: Array, unit: float = 0.0) -> Array:
    """uint16 millimetres, 0 for none, from integers or floats of `unit` metres each.

    A unit of 0 is REP 118's: millimetres in integers, and metres in floats.
    """
    is_float = depth.dtype.kind == "f"
    unit = unit or (1.0 if is_float else MILLIMETRE)
    if is_float or unit != MILLIMETRE:
        with np.errstate(all="ignore"):
            _check_unit(depth, unit)
            millimetres = depth * np.float32(unit / MILLIMETRE) + np.float32(0.5)
            depth = np.where((millimetres >= 1) & (millimetres < 2**16), millimetres, np.float32(0))
    return np.require(depth, np.uint16, ["C", "A"])


def _check_unit(depth: Array, unit: float) -> None:
    sample = depth[::8, ::8]
    measured = sample[(sample > 0) & (sample < np.inf)]
    possible = np.count_nonzero((measured > _NEAREST / unit) & (measured < _FARTHEST / unit))
    nearly_blank = len(measured) < max(16, _LEAST_SHARE * sample.size)  # which tells nothing
    if nearly_blank or possible >= _LEAST_SHARE * len(measured):
        return
    median = float(np.median(measured))
    likely = [each for each in _UNITS if _ROOM[0] <= median * each <= _ROOM[1]]
    advice = (
        f"it looks like {_UNITS[likely[0]]}, so set depth_unit to {likely[0]:g}"
        if likely
        else "set depth_unit to the metres per stored unit"
    )
    raise InputError(f"wrong depth unit: the scene would be {median * unit:.4g} m away; {advice}")
