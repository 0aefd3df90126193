"""What must hold for every sequence of input."""

from dataclasses import dataclass, replace

from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.frames import Danger
from har_nodes.core.safety_state import State
from support.safety import Bench, body

TOPICS = ("skeletons/raw", "activities")
QUICK = {"resume_delay": 0.1, "ramp_time": 0.2, "latch_after": 0.3}  # so that much happens


@dataclass(frozen=True)
class Spell:
    """A stretch of steps with one person."""

    steps: int
    z: float
    danger: Danger
    hands: bool
    silent: tuple


def spells(**changes):
    parts = {
        "steps": st.integers(1, 12),
        "z": st.floats(0.8, 4.0),
        "danger": st.sampled_from([Danger.SAFE] * 4 + [Danger.CAUTION, Danger.DANGER]),
        "hands": st.booleans(),
        "silent": st.sampled_from([()] * 6 + [TOPICS[:1], TOPICS[1:], TOPICS]),
    }
    return st.builds(Spell, **parts | changes)


def play(bench, spell, age=0.0):
    for _ in range(spell.steps):
        heard = bench.inputs({1: body(spell.z, hands=spell.hands)}, {1: spell.danger}, age)
        yield bench.step({topic: heard[topic] for topic in TOPICS if topic not in spell.silent})


def speeds(story, age=0.0):
    bench = Bench(**QUICK)
    return [state.speed_scale for spell in story for state in play(bench, spell, age)]


def assert_no_faster(worse, better):
    assert all(0 <= low <= high + 1e-9 <= 1 + 1e-9 for low, high in zip(worse, better, strict=True))


@given(st.lists(st.tuples(spells(), st.floats(0, 0.8)), min_size=3, max_size=8))
def test_nearer_is_never_faster(story):
    nearer = [replace(spell, z=spell.z - by) for spell, by in story]
    assert_no_faster(speeds(nearer), speeds([spell for spell, _ in story]))


@given(st.lists(spells(), min_size=3, max_size=8), st.floats(0, 0.3), st.floats(0, 0.4))
def test_older_is_never_faster(story, age, more):
    assert_no_faster(speeds(story, age + more), speeds(story, age))


@given(st.lists(st.tuples(spells(), st.sampled_from(Danger)), min_size=3, max_size=8))
def test_more_dangerous_is_never_faster(story):
    worse = [replace(spell, danger=max(spell.danger, other)) for spell, other in story]
    assert_no_faster(speeds(worse), speeds([spell for spell, _ in story]))


_STAMPS = st.sampled_from(["fresh"] * 6 + ["none", "same", "old", "future"])


@given(st.lists(st.tuples(st.integers(1, 12), _STAMPS, _STAMPS), min_size=3, max_size=12))
def test_it_never_moves_without_fresh_input_from_every_source(story):
    bench, last, fresh = Bench(**QUICK), {}, dict.fromkeys(TOPICS, -1.0)
    for steps, *kinds in story:
        for _ in range(steps):
            heard = {}
            for topic, kind in zip(TOPICS, kinds, strict=True):
                if kind == "same" and topic in last:
                    heard[topic] = last[topic]
                elif kind not in ("same", "none"):
                    age = {"fresh": 0, "old": 0.6, "future": -10}[kind]
                    heard[topic] = last[topic] = bench.inputs({}, age=age)[topic]
                if kind == "fresh":
                    fresh[topic] = bench.now + bench.STEP
            if bench.step(heard).state != State.STOP:
                assert bench.now - min(fresh.values()) < 0.25 + 1e-9


@given(st.lists(st.one_of(spells(), spells(), st.just("reset")), min_size=3, max_size=12))
def test_a_latch_clears_only_by_a_reset_that_was_granted(story):
    bench = Bench(**QUICK)
    latched = bench.see({1: body(3.0)}, {1: Danger.DANGER}, seconds=0.4).latched
    assert latched
    danger_seen = True
    for event in story:
        if event == "reset":
            granted, _ = bench.reset()
            assert not (granted and danger_seen)
            latched = latched and not granted
            continue
        if "activities" not in event.silent:
            danger_seen = event.danger == Danger.DANGER
        for state in play(bench, event):
            assert state.latched or not latched
            latched = state.latched
            assert not latched or state.speed_scale == 0
