import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, UNKNOWN, Activity, ActivityFrame, Danger, SkeletonFrame
from har_nodes.core.takes import Interval, Take
from har_nodes.recognition.evaluation import evaluate, scores
from har_nodes.recognition.evaluation.folds import split
from har_nodes.recognition.evaluation.scores import Verdict
from har_nodes.recognition.evaluation.streams import Event, event_scores, events, follow, match
from har_nodes.recognition.model import Recipe
from har_nodes.recognition.stages import classify_clip
from har_nodes.recognition.training import Training
from har_nodes.recordings.datasets import load_takes
from support.methods import quick_recipe, renamed, take, takes

ORIGIN = 1_700_000_000 * SECOND


def timeline(said, *intervals, duration=2, ignored=()):
    """Scores a recognizer that says `said[time]` at each of those times."""
    labels = {ORIGIN + round(time * SECOND): label for time, label in said.items()}
    frames = [SkeletonFrame.of(stamp, (), []) for stamp in labels]

    def recognizer(frame):
        activity = Activity(1, labels[frame.stamp], 1, Danger.SAFE, 0)
        return ActivityFrame(frame.stamp, "", (activity,))

    return follow(recognizer, Take("", "", "1", ORIGIN, frames, intervals, duration, ignored))


def test_each_instant_takes_the_latest_label_published_by_then():
    result = timeline({0.41: "a", 1.0: UNKNOWN, 1.99: "b"}, Interval("a", 0.2, 1.0))
    assert result.true == [Event("a", 3, 16)]
    assert result.predicted == [Event("a", 7, 15), Event("b", 30, 31)]
    assert scores.accuracy(result.verdicts) == 25 / 31
    figures = event_scores([result])
    assert (figures["event_f1"], figures["onset_delay"]) == (2 / 3, 4 / 15)


def test_where_intervals_overlap_the_later_start_wins():
    result = timeline({}, Interval("b", 0.4, 0.6), Interval("a", 0, 1))
    assert result.true == [Event("a", 0, 6), Event("b", 6, 10), Event("a", 10, 16)]


def test_dropped_time_is_not_scored():
    result = timeline({0: "a"}, Interval("a", 0, 1), ignored=(Interval("drop", 0.5, 2),))
    assert (len(result.verdicts), scores.accuracy(result.verdicts)) == (16, 1)


@pytest.mark.parametrize(
    ("truth", "predicted", "hits"),
    [
        ("aaaa", "a...", 1),  # exactly a quarter
        ("aaaaa", "a....", 0),
        ("aaaa", "bbbb", 0),
        ("aaaaa", "aa.aa", 1),  # a true event is found once
        ("aa.aa", "aaaaa", 1),
        ("aa.aa", "aa.aa", 2),
    ],
)
def test_event_hits(truth, predicted, hits):
    true, found = (events(UNKNOWN if x == "." else x for x in each) for each in (truth, predicted))
    assert len(match(true, found)) == hits


@given(st.lists(st.sampled_from(["a", "b", UNKNOWN])))
def test_events_match_themselves(labels):
    found = events(labels)
    assert match(found, found) == [(each, each) for each in found]
    assert sum(each.stop - each.start for each in found) == len(labels) - labels.count(UNKNOWN)


def test_calibration_and_class_scores():
    verdicts = [Verdict("1", "a", label, 0.75) for label in "aaab"] + [Verdict("2", "b", "a", 1)]
    assert scores.calibration_error(verdicts) == pytest.approx(1 / 5)
    assert scores.by_class(verdicts)["a"] == {"count": 4, "recall": 0.75, "precision": 0.75}
    assert scores.by_subject(verdicts) == {"1": 0.75, "2": 0}


def test_halves_sorts_numbers_as_numbers_and_tests_both_ways():
    people = [replace(take("wave", 1), subject=name) for name in ("10", "2", "ann", "1", "9", "2")]
    tested = [{people[row].subject for row in test} for _, test in split(people, "halves")]
    assert tested == [{"2", "10"}, {"1", "9", "ann"}]


@given(st.lists(st.sampled_from("12345"), min_size=1), st.sampled_from(["loso", "halves"]))
def test_every_take_is_tested_once_and_never_by_a_model_of_its_subject(names, protocol):
    folds = split([replace(take("wave", 1), subject=name) for name in names], protocol)
    assert sorted(row for _, test in folds for row in test) == list(range(len(names)))
    for train, test in folds:
        assert not {names[row] for row in train} & {names[row] for row in test}


@pytest.mark.parametrize("stream", [False, True])
def test_parallel_folds_find_what_serial_ones_do(stream):
    one, many = (evaluate(quick_recipe(), takes(), stream=stream, jobs=jobs) for jobs in (1, 3))
    assert one.verdicts == many.verdicts
    assert json.loads(json.dumps(one.scores()))["event_f1" if stream else "accuracy"] > 0.6


def test_early_scores_see_only_the_start_of_a_clip():
    whole = [
        replace(each, intervals=(replace(each.intervals[0], start=0),))
        for each in takes(range(1, 7))
    ]
    early = evaluate(quick_recipe(), whole, early=(0.1, 1)).scores()["early"]
    assert early["0.1"] < 0.7 < early["1"]  # at first, everyone just stands


def test_dsd_on_real_clips(data):
    recipe = Recipe.of("dsd", joints="7", components=64)
    result = evaluate(recipe, load_takes([data / "utkinect"]), "halves").scores()
    assert result["clips"] == 199
    assert result["accuracy"] > 0.85


@pytest.mark.parametrize("recipe", [quick_recipe(), Recipe.of(effort=0.02)], ids=["dsd", "pooled"])
class TestOddDataSets:
    def test_one_subject_trains_but_has_no_score(self, recipe):
        assert Training(recipe, takes([1])).fit().labels == ("pick_up", "wave")
        with pytest.raises(InputError, match="at least two subjects"):
            evaluate(recipe, takes([1]))

    def test_one_class_is_scored_only_as_a_stream(self, recipe):
        waves = takes([1, 2], ["wave"])
        with pytest.raises(InputError, match="only --stream"):
            evaluate(recipe, waves)
        assert evaluate(recipe, waves, stream=True).scores()["events"]["true"] == 2

    def test_a_class_of_one_subject_counts_as_wrong(self, recipe, caplog):
        result = evaluate(recipe, [*takes([1, 2, 3], ["wave"]), take("drink", 3)]).scores()
        assert (result["clips"], result["classes"]["drink"]["recall"]) == (4, 0)
        assert "only subject 3 does 'drink'" in caplog.text

    @pytest.mark.parametrize("frames", [1, 2])
    def test_a_tiny_clip_is_counted(self, recipe, frames):
        wave = take("wave", 3)
        whole = (Interval("wave", 0, (frames - 1) / 15, whole=True),)
        tiny = replace(wave, frames=wave.frames[:frames], intervals=whole)
        assert evaluate(recipe, [*takes([1, 2]), tiny], early=[0.25]).scores()["clips"] == 5
        model = Training(recipe, [*takes([1, 2]), tiny]).fit()
        assert classify_clip(model, tiny.frames)[0] in (*model.labels, UNKNOWN)

    def test_subjects_with_no_label_in_common(self, recipe):
        apart = [take("wave", 1), renamed(take("wave", 2), "salute")]
        with pytest.raises(InputError, match="no label is done by two subjects"):
            evaluate(recipe, apart)

    def test_no_labels_at_all(self, recipe):
        with pytest.raises(InputError, match="nothing to learn"):
            Training(recipe, [replace(take("wave", 1), intervals=())])
