"""`har report`."""

import csv
import re
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from har_nodes.incidents.events import LABEL, STATE, STOP, EventWriter, LogEvent
from har_nodes.incidents.journal import Journal
from har_nodes.incidents.store import LAST_ROBOT_FILE
from har_nodes.incidents.totals import Totals
from support.merged import TwoCameras, at

SIX = datetime(2026, 3, 2, 6).timestamp()


@pytest.fixture
def log(tmp_path):
    events = [
        LogEvent(SIX - 600, STATE, "STOP", "track 4711 fell", "LATCHED", seconds=900, lost=900),
        LogEvent(SIX - 600, STOP, "STOP", cause="DANGER", x=9, y=9, seconds=900),
        LogEvent(SIX + 300, STATE, "RUN", cause="NONE", seconds=1200),
        LogEvent(SIX + 1500, STATE, "STOP", cause="PERSON", seconds=60, lost=60),
        LogEvent(SIX + 1500, STOP, "STOP", cause="PERSON", x=2.1, y=-0.4, seconds=60),
        LogEvent(SIX + 3000, STATE, "SLOW", cause="PERSON", seconds=1200, lost=600),
        LogEvent(SIX - 100, LABEL, "work", zone="bench", person=4711, seconds=400),
        LogEvent(SIX + 100, LABEL, "work", zone="bench", person=4712, seconds=50),
        LogEvent(SIX + 200, LABEL, "=1+<script>", person=4712, seconds=10),
    ]
    with closing(EventWriter(tmp_path / "events.sqlite")) as writer:
        writer.write(events)
    return tmp_path


def test_a_span_counts_the_parts_of_events_that_lie_in_it(har, log):
    har("report", log, "--to", "2026-03-02 07:00", "--last", "1h", cwd=log)
    rows = [",".join(row) for row in csv.reader((log / "report.csv").read_text().splitlines())]
    assert rows[1:] == [
        "state,RUN,,,,,1200.0,",
        "state,SLOW,,,,,600.0,",
        "state,STOP,,,,,360.0,",
        "state,not logged,,,,,1440.0,",
        "cause,PERSON,,,,1,660.0,360.0",
        "cause,LATCHED,,,,0,300.0,300.0",
        "activity,work,bench,,,,350.0,",
        "activity,'=1+<script>,,,,,10.0,",
        "place,,,2.0,-0.5,1,60.0,",
    ]
    page = (log / "report.html").read_text()
    assert "<b>11 min 00 s</b>lost" in page and "&lt;script&gt;" in page
    assert not any(text in page for text in ("4711", "<script", "http", "src="))


def test_a_turned_part_of_the_robot_is_drawn_in_its_own_shape(har, log):
    rail = "{frame: world, at: [3, 1, 0], size: [2, 0.5, 1], rpy_degrees: [0, 0, 45]}"
    (log / LAST_ROBOT_FILE).write_text(f"volume: [{rail}]")
    har("report", log, cwd=log)
    [points] = re.findall(r'<polygon points="(.*?)"', (log / "report.html").read_text())
    first, *others = np.array([each.split(",") for each in set(points.split())], float)
    short, long, _ = sorted(np.linalg.norm(others - first, axis=1))
    assert long / short == pytest.approx(4, abs=0.05)


def test_a_report_needs_no_urdf(har, log):
    (log / LAST_ROBOT_FILE).write_text("urdf: elsewhere.urdf")
    assert "the plan does not show the robot" in har("report", log, cwd=log).stderr
    assert "Where stops begin" in (log / "report.html").read_text()


@pytest.mark.parametrize("then", ["stop", "latch"])
def test_a_stop_counts_once_under_each_of_its_causes_and_a_rules_latch_under_the_rule(
    tmp_path, then
):
    cell = TwoCameras(rules=[{"name": "waving", "activity": "wave", "then": then}])
    journal = Journal(float)
    far, near, waving = {1: at(5)}, {1: at(5), 2: at(1)}, {1: (at(5), "wave"), 2: at(1)}
    for people in (far, near, waving, near, waving):
        for _ in range(15):
            decision = cell.show(people, seconds=cell.STEP)
            journal.decision(cell.now, decision)
    with closing(EventWriter(tmp_path / "events.sqlite")) as log:
        log.write(journal.changed)
        totals = Totals.of(log)
    assert [(each.cause, each.began) for each in totals.stops] == [("PERSON", 1)]
    stops = {each.cause: each.stops for each in totals.losses if each.stops}
    assert stops == {"PERSON": 1, "RULE": 1}


@pytest.mark.parametrize(
    ("span", "message"),
    [(["--from", "yesterday"], "expected a time"), (["--to", "2020-01-01"], "log runs from")],
)
def test_a_bad_span_is_named(har, log, span, message):
    assert message in har("report", log, *span, cwd=log, fails=True).stderr
