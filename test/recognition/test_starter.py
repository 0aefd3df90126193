from itertools import groupby

import numpy as np
import pytest

from har_nodes import starter
from har_nodes.core.frames import SECOND, SkeletonFrame
from har_nodes.core.takes import Take
from har_nodes.recognition.danger import match_levels, read_danger
from har_nodes.recognition.model import STARTER, load_model
from har_nodes.recognition.stages import ModelStages, classify_clip
from har_nodes.recognition.starter_data import rules
from har_nodes.recordings.skeleton_files import read_skeletons
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.scene import Scene

WORKPLACE_LABELS = ("raise_hand", "work", "reach_up", "carry", "crouch")


def story(frames, track=None):
    """One person's labels in turn, without `unknown`."""
    activities = (x for frame in map(ModelStages(load_model()), frames) for x in frame.activities)
    own = (x.label for x in activities if track in (None, x.track) and x.label != "unknown")
    return [label for label, _ in groupby(own)]


def test_it_is_small_and_made_by_todays_recipe():
    model = load_model()
    assert STARTER.stat().st_size < 5e6
    assert set(model.labels) == {*scripts.ACTIVITIES, *WORKPLACE_LABELS}
    assert model.recipe == starter.RECIPE
    assert model.danger == match_levels(model.labels, read_danger())


@pytest.mark.parametrize("rate", [5, 30, 60])
def test_it_follows_the_demo_at_any_rate(rate):
    frames = list(scripts.demo().skeletons(rate))
    walker, waver = story(frames, 1), story(frames, 2)
    assert {"walk", "sit_down", "sit"} <= set(walker) <= {"stand", "walk", "sit_down", "sit"}
    assert "wave" in waver
    assert waver[-1] == "fall"


def test_a_fall_lasts_a_minute_on_the_floor_and_ends_on_getting_up():
    def actor():
        return Actor(1, (3.5, 0), 180).wait(2).fall("backward").wait(60)

    assert story(Scene([actor()]).skeletons(15)) == ["stand", "fall"]
    assert story(Scene([actor().stand_up().wait(6)]).skeletons(15))[-1] == "stand"


@pytest.mark.parametrize("moving", [True, False])
def test_random_joints_get_no_label(moving):
    clouds = 2 + 0.4 * np.random.default_rng(0).random((45, 16, 20, 3))
    tracks = tuple(range(16))
    frames = [SkeletonFrame.of(i * SECOND // 15, tracks, clouds[i * moving]) for i in range(45)]
    assert story(frames) == []


def test_a_real_fall_is_found_and_a_real_walk_is_none(data):
    assert story(read_skeletons(data / "tst_fall/fall_front_s01_t1.csv.gz"))[-1] == "fall"
    walk = story(read_skeletons(data / "tst_fall/walk_s01_t1.csv.gz"))
    assert "walk" in walk
    assert "fall" not in walk


def test_still_stretches_are_standing_and_sitting_but_not_what_is_between():
    scene = Scene([Actor(1, (3.5, 0), 180).wait(3).wave(3).sit_down().wait(3)])
    frames = list(scene.skeletons(15))
    [motion] = starter.RECIPE.build().motions([Take("", "", "", frames[0].stamp, frames, ())])
    found = rules.still_stretches(motion)
    stand, sit = (each for each in found if each.end - each.start > rules.SHORTEST)
    assert (stand.label, sit.label) == ("stand", "sit")
    assert stand.end == pytest.approx(3, abs=0.5)
    assert sit.start == pytest.approx(scene.duration - 3, abs=0.7)


def test_at_a_real_bench_work_is_work_and_a_raised_hand_is_seen(data):
    assert set(story(read_skeletons(data / "hrc_cell/s05_a01_t05_r02.csv.gz"))) <= {"work", "stand"}
    assert "raise_hand" in story(read_skeletons(data / "hrc_cell/s05_a02_t01_r04.csv.gz"))


@pytest.mark.parametrize("label", ["wave", "drink", "phone_call", "walk", "pick_up", "fall"])
def test_its_labels_for_one_activity_live_and_as_a_clip(label):
    frames = list(scripts.take(label, 2).skeletons(15))
    assert label in story(frames)
    assert classify_clip(load_model(), frames)[0] == label
