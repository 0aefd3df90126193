"""Training `pooled`, on simulated people: these test the machinery, not its accuracy."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, SkeletonFrame
from har_nodes.core.takes import Interval, Take
from har_nodes.recognition.methods.pooled.clips import PENALTY, Ridge
from har_nodes.recognition.methods.pooled.mirror_labels import mirror_images
from har_nodes.recognition.model import Recipe
from har_nodes.recognition.stages import ModelStages, classify_clip
from har_nodes.recognition.training import Training
from har_nodes.simulation import scripts
from har_nodes.skeleton import perturb


@cache
def clip(label, subject):
    """A whole clip, which begins with a while of standing."""
    scene = scripts.take(label, subject)
    whole = Interval(label, 0, scene.duration, whole=True)
    frames = list(scene.skeletons(15))
    return Take(label, "simulated", str(subject), frames[0].stamp, frames, (whole,), whole.end)


def changed(take, change, label=None):
    frames = [SkeletonFrame.of(x.stamp, x.tracks, change(x.positions)) for x in take.frames]
    whole = replace(take.intervals[0], label=label or take.intervals[0].label)
    return replace(take, frames=frames, intervals=(whole,))


def train(takes, effort=0.5):
    return Training(Recipe.of("pooled", effort=effort), takes).fit()


def labels(model, take):
    return [frame.activities[0].label for frame in map(ModelStages(model), take.frames)]


@pytest.fixture(scope="module")
def model():
    return train([clip(x, subject) for x in ("fall", "pick_up", "wave") for subject in range(1, 6)])


@pytest.mark.parametrize("label", ["fall", "pick_up", "wave"])
@pytest.mark.parametrize("change", [np.copy, perturb.mirror, lambda x: perturb.tilt(x, 20)])
def test_whole_clips_teach_the_activity_and_not_the_standing_before_it(model, label, change):
    take = changed(clip(label, 9), change)
    assert classify_clip(model, take.frames)[0] == label
    live = labels(model, take)
    assert set(live[:20]) == {"unknown"}
    assert set(live) == {"unknown", label}


def test_an_alarm_waits_for_part_of_the_descent_of_the_trained_falls(model):
    assert 0.4 < model.recipe.settings.alarm_drop < 0.9
    assert train([clip("wave", 1)], effort=0.01).recipe.settings.alarm_drop == 0


def test_one_label_of_one_subject_is_not_given_to_someone_who_stands():
    live = labels(train([clip("wave", 1)]), clip("wave", 2))
    assert set(live[:20]) == {"unknown"}
    assert "wave" in live


def test_a_two_frame_clip_is_trained_on_and_judged():
    brief = replace(clip("pick_up", 1), frames=clip("pick_up", 1).frames[45:47])
    model = train([clip("wave", 1), brief], effort=0.01)
    assert classify_clip(model, brief.frames)[0] == "pick_up"


def test_takes_with_no_usable_skeleton_are_refused_or_unknown(model):
    blank = changed(clip("wave", 1), lambda joints: joints * np.nan)
    with pytest.raises(InputError, match="nobody can be made out"):
        train([blank])
    assert classify_clip(model, blank.frames) == ("unknown", 0)
    assert set(labels(model, blank)) == {"unknown"}


def test_a_fold_learns_nothing_from_the_takes_left_out():
    recipe = Recipe.of("pooled", effort=0.01)
    method = recipe.build()
    known = [clip(label, subject) for label in ("wave", "pick_up") for subject in (1, 2)]
    alone = recipe.fit(method.prepare(known), range(4))
    fold = recipe.fit(method.prepare([*known, clip("fall", 3)]), range(4))
    assert fold.labels == alone.labels
    for name, array in alone.arrays.items():
        np.testing.assert_allclose(fold.arrays[name], array, atol=1e-3)


def test_labels_do_not_depend_on_the_epoch(model):
    take = clip("wave", 9)
    later = [replace(frame, stamp=frame.stamp + 1_800_000_000 * SECOND) for frame in take.frames]
    assert labels(model, replace(take, frames=later)) == labels(model, take)


@pytest.mark.parametrize("names", [("wave_left", "wave_right"), ("go", "stop")])
def test_labels_that_differ_by_the_hand_stay_apart(names):
    def both(subject):
        wave = clip("wave", subject)
        flips = (np.copy, perturb.mirror)[:: 1 if _waves_left(wave) else -1]
        return [changed(wave, flip, name) for flip, name in zip(flips, names, strict=True)]

    model = train([take for subject in (1, 2, 3) for take in both(subject)])
    for take, name in zip(both(9), names, strict=True):
        assert classify_clip(model, take.frames)[0] == name
        assert set(labels(model, take)) == {"unknown", name}


def _waves_left(take):
    left, right = np.nanmin([frame.positions[0, [7, 11], 1] for frame in take.frames], axis=0)
    return left < right


def test_a_sided_label_with_no_twin_is_not_mirrored():
    names = ["circle_ccw", "circle_cw", "upright", "turn left"]
    assert mirror_images(names, np.arange(4), np.arange(4)).tolist() == [1, 0, 2, -1]


@pytest.mark.parametrize("width", [10, 100], ids=["more clips than features", "fewer"])
def test_ridge_equals_scikit_learns(width):
    from sklearn.linear_model import Ridge as Reference

    features = np.random.default_rng(0).normal(1, 1, (60, width)).astype(np.float32)
    rows, targets = np.arange(0, 60, 2), np.arange(30) % 3
    weights, bias = Ridge(features).fit(rows, targets, 3)
    assert Ridge(features).nearest(rows[:3], rows[::-1]).tolist() == [29, 28, 27]
    alpha = PENALTY * features[rows].var(axis=0).sum() + 0.01
    reference = Reference(alpha).fit(features[rows], np.eye(3)[targets])
    np.testing.assert_allclose(features @ weights + bias, reference.predict(features), atol=1e-3)
