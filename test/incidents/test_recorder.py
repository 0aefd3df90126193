"""The recorder's core, on a clock of our own."""

import math
import shutil
import time
from collections import namedtuple
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Camera, Danger, RgbdFrame
from har_nodes.core.people import MergedPerson, PeopleFrame
from har_nodes.core.safety_state import Cause, SafetyFrame, State
from har_nodes.incidents.archive import Archive
from har_nodes.incidents.background_writer import EVENTS, EXPIRY, INCIDENTS, BackgroundWriter
from har_nodes.incidents.events import FAULT, INCIDENT, LABEL, STATE, STOP, EventWriter, LogEvent
from har_nodes.incidents.journal import Journal
from har_nodes.incidents.recorder import IncidentRecorder
from har_nodes.incidents.settings import IncidentSettings
from har_nodes.incidents.store import IncidentStore
from har_nodes.recordings.rgbd_bags import read_rgbd

RUN = SafetyFrame(0, "world", State.RUN, 1.0, math.inf, "nobody in view")
NEAR = SafetyFrame(0, "world", State.STOP, 0.0, 0.5, "track 1 is 0.5 m away", cause=Cause.PERSON)
LATCHED = replace(NEAR, reason="track 1 fell", latched=True, cause=Cause.LATCHED)
BLIND = replace(NEAR, reason="silhouettes has been silent for 0.25 s", cause=Cause.FAULT)
CAMERA = Camera(32, 24, 30.0, 30.0, 15.5, 11.5)


def image(tick):
    chance = np.random.default_rng(tick)
    depth, color = chance.integers(2**16, size=(24, 32)), chance.integers(256, size=(24, 32, 3))
    return RgbdFrame(tick * SECOND // 4, "c", CAMERA, depth.astype("u2"), color.astype("u1"))


def clips_of(script, start=0.0, **settings):
    """`script` is pairs of seconds and a decision. There are four frames a second."""
    recorder = IncidentRecorder(IncidentSettings(**settings), lambda now: start + now, {}, dict)
    decisions = [frame for seconds, frame in script for _ in range(round(4 * seconds))]
    clips = []
    for tick, frame in enumerate(decisions):
        recorder.images("", tick / 4, image(tick))
        recorder.decision(tick / 4, frame)
        clips += recorder.finished(tick / 4)
    return clips + recorder.finished(len(decisions) / 4, ending=True)


def a_clip(start):
    return clips_of([(1, RUN), (1, LATCHED)], start)[0]


@pytest.mark.parametrize("color", [False, True])
def test_a_latch_keeps_20_s_before_and_10_s_after_with_no_loss(tmp_path, color):
    [clip] = clips_of([(30, RUN), (15, LATCHED)], color=color)
    with closing(Archive(store := IncidentStore(tmp_path), IncidentSettings(), False)) as archive:
        archive.write_incident(clip)
    [incident] = store.incidents()
    assert (incident.trigger, incident.time, incident.at, incident.seconds) == ("latch", 30, 20, 30)
    for tick, frame in zip(range(40, 161), read_rgbd(incident.recording), strict=True):
        assert np.array_equal(frame.depth, image(tick).depth)
        assert (frame.color is not None) == color


@pytest.mark.parametrize(
    ("script", "triggers"),
    [
        ([(2, BLIND), (2, RUN), (2, NEAR)], []),
        ([(2, LATCHED), (2, RUN)], []),
        ([(2, RUN), (1, BLIND), (2, LATCHED)], ["fault", "latch"]),
        ([(12, RUN), (1, BLIND)] * 3, ["fault"]),
        ([(1, RUN), (2, LATCHED)] * 2, ["latch", "latch"]),
    ],
)
def test_what_is_an_incident(script, triggers):
    assert [clip.trigger.kind for clip in clips_of(script)] == triggers


def test_too_little_memory_shortens_an_incident_around_its_trigger():
    [clip] = clips_of([(100, RUN), (60, LATCHED)], before=120, after=60, buffer_mb=1)
    assert clip.size < 1.01e6
    assert 0 < clip.frames[0].time < 50 and 125 < clip.frames[-1].time < 150


def test_the_oldest_incidents_go_first_and_marked_ones_never(tmp_path):
    store, now = IncidentStore(tmp_path), time.time()
    with closing(Archive(store, IncidentSettings(), limited=False)) as archive:
        for days in (50, 40, 3, 2, 1):
            archive.write_incident(a_clip(now - days * 86400))
    *recent, _, oldest = store.incidents()
    oldest = store.mark(oldest.name, False)
    store.prune(now - 30 * 86400, 10**9)
    assert store.incidents() == [*recent, oldest]
    store.prune(0, 2.5 * oldest.size)
    assert store.incidents() == [recent[0], oldest]
    store.prune(now, 0)
    assert store.incidents() == [oldest]
    with pytest.raises(InputError, match="no incident"):
        store.mark("..", True)


def test_nothing_is_deleted_for_an_incident_that_cannot_fit(tmp_path):
    store, clip = IncidentStore(tmp_path), a_clip(time.time())
    too_large = replace(clip, trigger=replace(clip.trigger, files={"model.npz": bytes(10**6)}))
    with closing(Archive(store, IncidentSettings(incident_mb=1), limited=True)) as archive:
        archive.write_incident(clip)
        with pytest.raises(InputError, match="no room"):
            archive.write_incident(too_large)
    assert len(store.incidents()) == 1


def test_an_incident_that_cannot_be_deleted_in_its_time_is_reported(tmp_path):
    store = IncidentStore(tmp_path / "kept")
    with closing(Archive(store, IncidentSettings(), limited=False)) as archive:
        archive.write_incident(a_clip(time.time() - 50 * 86400))
    [incident] = store.incidents()
    incident.folder.symlink_to(incident.folder.rename(tmp_path / "moved"))  # rmtree refuses links
    writer = BackgroundWriter(store, IncidentSettings(), {})
    writer.write(0, {}, [])
    writer.close({}, [])
    assert writer.problems[EXPIRY]


def test_with_no_frames_a_request_is_refused_and_a_latch_is_logged_as_unsaved(tmp_path):
    recorder, store = IncidentRecorder(IncidentSettings(), float, {}, dict), IncidentStore(tmp_path)

    def ask(now):
        store.request("look")
        store.serve_request(partial(recorder.request, now))
        store.await_answer()

    with pytest.raises(InputError, match="not saved: no frame has come"):
        ask(0)
    recorder.decision(1, RUN)
    recorder.decision(2, LATCHED)
    assert recorder.finished(12) == []
    assert [each.name for each in recorder.journal.changed if each.kind == INCIDENT] == ["latch"]
    assert [each.detail for each in recorder.journal.changed if each.kind == FAULT] == [
        f"no incident was saved for '{reason}': no frame has come from the cameras"
        for reason in ("look", LATCHED.reason)
    ]
    recorder.images("", 13, image(0))
    ask(13)
    assert [clip.trigger.reason for clip in recorder.finished(23)] == ["look"]


def test_events_are_capped_by_age_and_size(tmp_path):
    with closing(EventWriter(tmp_path / "events.sqlite")) as log:
        log.write([LogEvent(time, STATE, "RUN", "x" * 500, seconds=1) for time in range(2000)])
        log.prune(before=100, max_bytes=10**9)
        assert log.recent(-1)[-1].time == 99
        log.prune(before=0, max_bytes=300_000)
        left = log.recent(-1)
        assert left[0].time == 1999 and 300 < len(left) < 600


def test_a_full_disk_is_reported_and_events_wait_for_room(tmp_path, monkeypatch):
    store, changed = IncidentStore(tmp_path), {}
    writer = BackgroundWriter(store, IncidentSettings(), {})
    database = writer._archive._events._connection
    database.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**6))
    changed |= dict.fromkeys(LogEvent(time.time(), STATE, "RUN", "x" * 500) for _ in range(100))
    writer.write(0, changed, [a_clip(time.time())])
    for thread in writer._threads.values():
        thread.submit(int).result()
    assert "full" in writer.problems[EVENTS] and "full" in writer.problems[INCIDENTS]
    database.execute("PRAGMA max_page_count = 1000")
    writer.close(changed, [])
    assert len(store.events.recent(-1)) == 100 and not store.incidents()


def person(number, x, label="work", danger=Danger.SAFE, zones=(), cameras=("camera",)):
    body = np.array([x, 1.0, 1.0]), np.zeros(3), np.zeros((20, 3)), np.zeros(20)
    return MergedPerson(number, *body, label, 1.0, danger, x, zones, cameras)


def test_a_stop_begins_where_its_person_is_though_word_of_them_comes_later():
    journal = Journal(float)
    near, fallen = person(1, 0.5, zones=("bench",)), person(2, 4.0, "fall", Danger.DANGER)
    for now, (frame, people) in enumerate(
        [(NEAR, [near]), (LATCHED, [near, fallen]), (BLIND, [near])]
    ):
        journal.decision(now, RUN)
        journal.decision(now + 0.1, frame)
        journal.people(now + 0.2, PeopleFrame(0, "world", tuple(people)))
    places = [(each.x, each.zone) for each in journal.changed if each.kind == STOP]
    assert places == [(0.5, "bench"), (4.0, ""), (None, "")]


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.25, 1]), st.sampled_from("ab"), st.booleans()), min_size=1
    )
)
def test_events_cover_all_the_time_once(steps):
    journal = Journal(float)
    for now, (scale, label, seen) in enumerate([*steps, steps[-1]]):
        state = State(math.ceil(scale) + int(scale))
        journal.decision(now, replace(NEAR, state=state, speed_scale=scale))
        journal.people(now, PeopleFrame(0, "", (person(1, 1, label, cameras=("c",) * seen),)))
    states, labels = ([e for e in journal.changed if e.kind == kind] for kind in (STATE, LABEL))
    assert sum(each.seconds for each in states) == len(steps)
    assert sum(each.lost for each in states) == sum(1 - scale for scale, *_ in steps)
    in_a = sum(seen and label == "a" for _, label, seen in steps)
    assert sum(each.seconds for each in labels if each.name == "a") == in_a
