from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.frames import SECOND, Danger, DescriptorFrame
from har_nodes.recognition.decisions import Decider
from har_nodes.recognition.model import Model, Recipe

LABELS = ("fall_back", "fall_front", "sit", "walk")
BACK, FRONT, SIT, WALK, OTHER = np.eye(5)
BLIND = np.full(5, np.nan)


def decide(*script, rate=30, **settings):
    """Every frame's activity, for a script of (seconds, probabilities, height)."""
    levels = dict.fromkeys((*LABELS, "unknown"), Danger.SAFE) | {"fall_back": Danger.DANGER}
    decider = Decider(Model(Recipe.of("pooled", **settings), LABELS, {}), levels)
    rows = [row for seconds, *row in script for _ in range(round(seconds * rate))]
    activities = []
    for index, (chances, height) in enumerate(rows):
        frame = DescriptorFrame(index * SECOND // rate, "", (7,), "", np.float32([[height]]))
        activities += decider(frame, chances[None]).activities
    return activities


def story(*script, **settings):
    return [label for label, _ in groupby(each.label for each in decide(*script, **settings))]


@pytest.mark.parametrize("rate", [5, 15, 60])
def test_a_label_begins_as_soon_at_any_rate(rate):
    last = decide((1, OTHER, 1.4), (2, WALK, 1.4), rate=rate)[-1]
    assert (last.track, last.label) == (7, "walk")
    assert last.confidence > 0.99
    assert 1.15 < last.onset / SECOND < 1.3


def test_a_blip_changes_nothing_and_one_label_hands_over_to_the_next():
    script = (1, WALK, 1.4), (0.1, BACK, 1.4), (1, WALK, 1.4), (1, SIT, 1)
    assert story(*script) == ["unknown", "walk", "sit"]


@given(st.lists(st.tuples(st.floats(0.03, 0.5), st.sampled_from([2, 3, 4])), min_size=1))
def test_no_label_stands_for_less_than_the_dwell(steps):
    activities = decide(*((seconds, np.eye(5)[column], 1.4) for seconds, column in steps))
    onsets = sorted({each.onset for each in activities})[1:]
    assert all(b - a >= 0.4 * SECOND for a, b in pairwise(onsets))


def test_doubt_is_unknown_and_blindness_has_no_confidence():
    assert story((3, (SIT + WALK) / 2, 1.4)) == ["unknown"]
    last = decide((1, WALK, 1.4), (2, BLIND, np.nan))[-1]
    assert last.label == "unknown"
    assert last.confidence < 0.01


def test_doubt_about_the_kind_of_fall_does_not_hide_it():
    last = decide((1, WALK, 1.4), (1, 0.55 * BACK + 0.45 * FRONT, 0.3))[-1]
    assert (last.label, last.danger) == ("fall_back", Danger.DANGER)


@pytest.mark.parametrize(
    "down",
    [[(600, SIT, 0.3)], [(5, SIT, 0.7)], [(5, BLIND, np.nan)], [(0.3, WALK, 1.4), (1, SIT, 0.3)]],
    ids=["lying", "sitting up on the floor", "lost", "a glitch"],
)
def test_a_fall_lasts_until_they_get_up(down):
    fall = (1, WALK, 1.4), (1, BACK, 0.3), *down
    assert story(*fall) == ["unknown", "walk", "unknown", "fall_back"]
    assert story(*fall, (1, WALK, 1.4))[3:] == ["fall_back", "walk"]


def test_a_stumble_ends_with_its_motion():
    assert story((1, WALK, 1.4), (1, BACK, 1.2), (1, WALK, 1.2))[-2:] == ["fall_back", "walk"]


def test_a_fall_needs_a_descent_and_a_shallow_one_ends_before_it_can_latch():
    gates = {"alarm_drop": 0.4, "lasting_drop": 0.6, "trial": 0.8}
    standing, seated, fallen = (1, WALK, 1.4), (3, BACK, 0.9), (3, BACK, 0.3)
    assert "fall_back" not in story(standing, (3, BACK, 1.2), **gates)
    alarms = [x for x in decide(standing, seated, **gates) if x.label == "fall_back"]
    assert 0 < len(alarms) < 30
    assert story(standing, (1.5, BACK, 0.9), fallen, (9, SIT, 0.3), **gates)[-1] == "fall_back"


def test_a_held_pose_must_last_and_delays_no_other_label():
    assert story((1, WALK, 1.4), (1, SIT, 1), (1, WALK, 1.4), held="sit").count("sit") == 0
    plain, held = (decide((1, OTHER, 1.4), (3, SIT, 1), held=x)[-1] for x in ("walk", "walk sit"))
    assert plain.label == held.label == "sit"
    assert (held.onset - plain.onset) / SECOND == pytest.approx(1, abs=0.05)
