import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, UNKNOWN
from har_nodes.core.takes import Interval, Take
from har_nodes.recognition.methods.som.som_training import map_errors, train_maps, u_matrix
from har_nodes.recognition.model import Recipe, load_model
from har_nodes.recognition.stages import ModelStages, classify_clip
from har_nodes.recognition.training import Training
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.scene import Scene, Viewpoint
from har_nodes.vision.silhouettes import SilhouetteTracker
from support.frames import read_rows

METHODS = ("som", "r-transform", "pooled")
MOVES = {
    "wave": lambda actor: actor.wave(3),
    "pick_up": lambda actor: actor.pick_up(),
}


@cache
def take(label, subject, width=160, rate=15, tilt=10, height=1.5):
    actor = MOVES[label](Actor(1, (3.2, 0), 180, Physique.random(subject), seed=subject))
    viewpoint = Viewpoint(height=height, tilt=tilt)
    tracker, frames = SilhouetteTracker(), []
    for shot in film(
        Scene([actor], viewpoint=viewpoint), Sensor(width, width * 3 // 4, rate, False)
    ):
        alone = replace(shot.frame, depth=shot.frame.depth * (shot.ids == 1))
        frame = tracker(alone)
        people = [replace(each, track=1) for each in frame.silhouettes]
        person = max(people, key=lambda each: each.mask.sum())
        frames.append(replace(frame, silhouettes=(person,), floor=viewpoint.floor))
    seconds = (frames[-1].stamp - frames[0].stamp) / SECOND
    return Take(
        label, "made", str(subject), frames[0].stamp, frames, (Interval(label, 0, seconds),)
    )


def recipe(method):
    return Recipe.of(method, "silhouettes", **({"effort": 0.2} if method == "pooled" else {}))


@cache
def model(method):
    return Training(recipe(method), [take(label, s) for label in MOVES for s in (1, 2)]).fit()


def labels(trained, frames):
    recognize = ModelStages(trained)
    return [[each.label for each in recognize(frame).activities] for frame in frames]


def with_person(frame, **changes):
    return replace(frame, silhouettes=(replace(frame.silhouettes[0], **changes),))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("label", MOVES)
def test_a_saved_model_labels_a_new_person_as_clip_and_as_stream(method, label, tmp_path):
    model(method).save(tmp_path / "model.npz")
    loaded, frames = load_model(tmp_path / "model.npz"), take(label, 3).frames
    assert classify_clip(loaded, frames)[0] == label
    raised = [each for [each] in labels(loaded, frames) if each != UNKNOWN]
    assert raised.count(label) > len(raised) / 2


@pytest.mark.parametrize("label", MOVES)
def test_pooled_carries_over_to_a_sharper_slower_camera_that_looks_down(label):
    frames = take(label, 3, width=320, rate=8, tilt=30, height=2.4).frames
    assert classify_clip(model("pooled"), frames)[0] == label


def test_pooled_trains_on_the_descriptors_that_it_gets_live():
    method, frames = recipe("pooled").build(), take("pick_up", 1).frames
    live = np.concatenate([each.values for each in map(method.featurizer(), frames)])
    np.testing.assert_allclose(
        method.channels(method.samples(frames), False, None), live, atol=1e-3
    )


@pytest.mark.parametrize("method", METHODS)
def test_someone_who_cannot_be_described_is_unknown_and_harms_nobody_else(method):
    frames = take("wave", 3).frames
    blank = replace(
        frames[0].silhouettes[0],
        track=99,
        joints=np.full((5, 3), np.nan),
        mask=np.zeros((2, 2), bool),
        points=np.zeros((0, 3)),
    )
    both = [replace(frame, silhouettes=(blank, *frame.silhouettes)) for frame in frames]
    assert labels(model(method), both) == [[UNKNOWN, *x] for x in labels(model(method), frames)]
    assert classify_clip(model(method), [replace(frames[0], silhouettes=(blank,))])[0] == UNKNOWN


def test_som_scores_15_frame_windows_that_overlap_by_7_and_restarts_with_a_looping_bag():
    method, frames = recipe("som").build(), take("wave", 3).frames[:32]
    describe, score = method.featurizer(), method.scorer(model("som"))
    scored = []
    score._score = lambda window: scored.append((number, len(window))) or np.zeros(3)
    for number, frame in enumerate(frames * 2):  # noqa: B007
        score(describe(frame))
    assert scored == [(number, 15) for number in (14, 22, 30, 46, 54, 62)]


def test_som_calls_joints_that_are_far_from_every_word_unknown():
    frames = [with_person(f, joints=f.silhouettes[0].joints * 3) for f in take("wave", 3).frames]
    assert labels(model("som"), frames) == [[UNKNOWN]] * len(frames)


def test_som_learns_unlabelled_time_as_unknown():
    idle = replace(take("pick_up", 1), intervals=())
    trained = Training(recipe("som"), [take("wave", 1), idle]).fit()
    assert trained.arrays["maps"].shape == (2, 25, 150)
    assert labels(trained, take("wave", 1).frames)[25] == ["wave"]
    assert labels(trained, idle.frames)[25] == [UNKNOWN]


@pytest.mark.parametrize("method", ["som", "r-transform"])
def test_one_subject_with_a_two_frame_clip_still_trains(method):
    short = replace(take("wave", 1), frames=take("wave", 1).frames[:2])
    assert classify_clip(Training(recipe(method), [short]).fit(), short.frames) == ("wave", 1)


def test_an_overlap_as_long_as_the_window_is_refused():
    with pytest.raises(InputError, match="overlap must be less than window"):
        Recipe.of("som", "silhouettes", overlap=15)


def test_a_map_spreads_over_its_samples_and_keeps_neighbours_together():
    rng = np.random.default_rng(0)
    square = rng.random((500, 2))
    maps = train_maps([square, square + 5], 5, rng)
    errors = map_errors(square, maps)
    assert errors[:, 0].mean() < 0.1 < errors[:, 1].min()
    assert u_matrix(maps[0]).max() < 0.3  # points at random are 0.52 apart


def test_the_report_on_real_bags_has_u_matrices_and_a_timeline(har, data, tmp_path):
    rows = [
        f"{data}/utd_depth/a{action}_s0{subject}_t1.mcap,{subject},{label},,"
        for action, label in (("03", "wave"), ("27", "squat"))
        for subject in (1, 2)
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["recording,subject,label,start,end", *rows]))
    report = tmp_path / "report"
    result = har("evaluate", tmp_path, "--method=som", "--stream", "--json", "--report", report)
    assert json.loads(result.stdout)["event_f1"] > 0.5
    page = next(report.glob("*.html")).read_text()
    assert "U-matrices" in page
    assert "Timeline" in page


def test_the_nodes_label_a_real_bag_as_har_recognize_does(har, ros, data, tmp_path):
    model("som").save(tmp_path / "som.npz")
    bag, options = data / "utd_depth/a03_s01_t1.mcap", ("--model", tmp_path / "som.npz", "--csv")
    har("recognize", bag, *options, tmp_path / "offline.csv")
    har("run", "--replay", bag, *options, tmp_path / "nodes.csv", timeout=120)
    rows = read_rows(tmp_path / "nodes.csv")
    assert rows == read_rows(tmp_path / "offline.csv")
    assert rows[-1]["label"] == "wave"
