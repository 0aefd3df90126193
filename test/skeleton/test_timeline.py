import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.skeleton.timeline import History, Roster, resample

MS = SECOND // 1000


@given(st.lists(st.integers(16, 200), min_size=40, max_size=80), st.integers(0, 2**61))
def test_a_ramp_is_sampled_evenly_at_any_rate_and_epoch(steps, epoch):
    history = History(rate=10, length=5, channels=1)
    for time in np.cumsum([0, *steps]).tolist():
        window = history(epoch + time * MS, (1,), np.float32([[time]]))
    newest = (time + 10) // 100 * 100
    np.testing.assert_allclose(window[0, :, 0], newest + 100 * np.arange(-4, 1), atol=10.01)


def test_each_track_keeps_its_own_past_as_others_come_go_and_swap():
    history = History(rate=10, length=3, channels=1)
    for tick, tracks in enumerate([(1,), (2, 1), (1, 2), (2,), (3, 2, 1)]):
        windows = history(tick * 100 * MS, tracks, np.float32([[10 * x + tick] for x in tracks]))
    assert windows[..., 0].tolist() == [[34, 34, 34], [22, 23, 24], [12, 12, 14]]


def test_a_track_is_forgotten_a_second_after_it_was_last_seen():
    roster = Roster()
    for tick in range(1000):
        roster.update(tick * 100 * MS, (tick,))
    assert sorted(roster.tracks) == list(range(989, 1000))


@pytest.mark.parametrize("jump", [-MS, 3 * SECOND])
def test_a_jump_in_time_starts_afresh(jump):
    history = History(rate=10, length=3, channels=1)
    history(5 * SECOND, (1,), np.float32([[1]]))
    assert history(5 * SECOND + jump, (1,), np.float32([[7]])).ravel().tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("tracks", "cause"), [((4, 9, 4), "track id 4 is repeated"), (tuple(range(65)), "65 people")]
)
def test_bad_tracks_are_refused_and_change_nothing(tracks, cause):
    roster = Roster()
    roster.update(0, (4,))
    with pytest.raises(InputError, match=cause):
        roster.update(MS, tracks)
    assert roster.update(2 * MS, (4,)) is None


def test_resampling_interpolates_and_holds_the_ends():
    values = resample(np.array([0, 1, 3.0]), np.float32([[0], [2], [6]]), np.array([-1, 2, 9]))
    assert values.ravel().tolist() == [0, 4, 6]
