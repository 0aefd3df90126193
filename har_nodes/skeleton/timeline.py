"""Keeping everyone's recent past in one array, and resampling it by time stamps."""

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.limits import MAX_PEOPLE

#: A longer step between two frames starts afresh, as does a step back.
MAX_STEP = 2 * SECOND
#: A track ends when it has been absent for this long.
MAX_ABSENCE = SECOND
#: A frame this much of a period before a tick stands for that tick, so that jitter costs no delay.
EARLY = 0.1


class Roster:
    """Gives each track a row in a stage's arrays, and keeps it through a short absence."""

    def __init__(self) -> None:
        #: Those in the latest frame, in its order, then the absent.
        self.tracks: tuple[int, ...] = ()
        self.step = 0  # nanoseconds since the frame before
        self.restarted = False
        self._stamp: int | None = None
        self._present: tuple[int, ...] = ()
        self._last_seen: dict[int, int] = {}  # of the absent

    def update(self, stamp: int, tracks: tuple[int, ...]) -> Array | None:
        """Note a frame. Returns each row's former row (-1 if new), or None if none moved."""
        changed = tracks != self._present
        if changed:
            check_tracks(tracks)
        before = stamp if self._stamp is None else self._stamp
        self.restarted = self._stamp is None or not 0 <= stamp - before <= MAX_STEP
        self.step = 0 if self.restarted else stamp - before
        self._stamp = stamp
        if not (changed or self.restarted or self._last_seen):
            return None

        former = () if self.restarted else self.tracks
        last_seen = {track: self._last_seen.get(track, before) for track in former}
        absent = [t for t in former if t not in tracks and stamp - last_seen[t] <= MAX_ABSENCE]
        self._last_seen = {track: last_seen[track] for track in absent[:MAX_PEOPLE]}
        self._present, self.tracks = tracks, (*tracks, *self._last_seen)
        if self.tracks == former and not self.restarted:
            return None
        rows = {track: row for row, track in enumerate(former)}
        return np.array([rows.get(track, -1) for track in self.tracks], int)


def check_tracks(tracks: tuple[int, ...]) -> None:
    if len(tracks) > MAX_PEOPLE:
        raise InputError(f"{len(tracks)} people in one frame; the limit is {MAX_PEOPLE}")
    if len(set(tracks)) < len(tracks):
        raise InputError(f"track id {max(tracks, key=tracks.count)} is repeated in one frame")


def carry(state: Array, former: Array, fresh: Array | float) -> Array:
    """`state` (rows, ...) in a roster's new order, with `fresh` in the rows of new tracks."""
    moved = np.empty((len(former), *state.shape[1:]), state.dtype)
    moved[former >= 0] = state[former[former >= 0]]
    moved[former < 0] = fresh
    return moved


class Ring:
    """The last `length` samples of every row, readable as one slice with no copy."""

    def __init__(self, length: int, channels: int) -> None:
        self._length = length
        self._end = length
        self._samples: Array = np.zeros((0, 2 * length, channels), np.float32)

    def push(self, values: Array) -> None:
        if self._end == 2 * self._length:
            self._samples[:, : self._length] = self._samples[:, self._length :]
            self._end = self._length
        self._samples[:, self._end] = values
        self._end += 1

    def last(self, count: int) -> Array:
        """A view (rows, count, channels), oldest first."""
        return self._samples[:, self._end - count : self._end]

    def rearrange(self, former: Array, values: Array) -> None:
        """Follow a roster. A new track has always been as it is in `values` (present, channels)."""
        self._samples = carry(self._samples, former, values[former[: len(values)] < 0, None])


class History:
    """Everyone's last `length` values on an even grid of `rate` ticks a second.

    Values between frames are interpolated. Before a track began, and while it is absent, it
    keeps its nearest value.
    """

    def __init__(self, rate: float, length: int, channels: int) -> None:
        self.roster = Roster()
        self.ticks = 0  # since the grid began
        #: What the latest frame did: the ticks that it added, and what `Roster.update` returned.
        self.added = 0
        self.former: Array | None = None
        self._rate, self._length = rate, length
        self._ring = Ring(length, channels)
        self._latest: Array = np.zeros((0, channels), np.float32)
        self._elapsed = 0

    @property
    def changed(self) -> bool:
        """Whether the latest frame added a tick or moved a row."""
        return self.added > 0 or self.former is not None

    def __call__(self, stamp: int, tracks: tuple[int, ...], values: Array) -> Array:
        """Add finite `values` (people, channels). Returns a view (people, length, channels)."""
        former = self.roster.update(stamp, tracks)
        people = len(tracks)
        if former is not None:
            self._ring.rearrange(former, values)
            self._latest = carry(self._latest, former, values[former[:people] < 0])
            if (former < 0).all():
                self._elapsed, self.ticks = -self.roster.step, 0
        if people < len(self._latest):
            values = np.concatenate([values, self._latest[people:]])

        self._elapsed += self.roster.step
        now, step = self._elapsed * self._rate / SECOND, self.roster.step * self._rate / SECOND
        self.added, self.former = 0, former
        while self.ticks + 1 <= now + EARLY:
            self.ticks += 1
            back = (now - self.ticks) / step
            self._ring.push(values + (self._latest - values) * back if back > 0.02 else values)
            self.added += 1
        self._latest = values
        return self._ring.last(self._length)[:people]


def resample(times: Array, values: Array, at: Array) -> Array:
    """`values` (n, ...) at rising `times`, interpolated at other times and held past the ends."""
    position = np.interp(at, times, np.arange(len(times)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    share = (position - before).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + (values[after] - values[before]) * share
