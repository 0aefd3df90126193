import json
import re
import shutil
import socket
import ssl
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.files import resource
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import Cause, SafetyFrame, State
from har_nodes.doctor.coverage import PlannedLens, planned_views
from har_nodes.incidents.store import IncidentStore
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.memory import save_empty_cell
from har_nodes.safety.regions import Kind
from har_nodes.status.advice import ADVICE
from har_nodes.status.board import Board
from har_nodes.status.page import StatusPage
from har_nodes.status.plan import FloorPlan
from har_nodes.status.review import Review
from har_nodes.status.serving import PageSettings, serve
from har_nodes.web.remembered import private_folder
from har_nodes.web.server import Request

RUN = SafetyFrame(0, "world", State.RUN, 1.0, 9.0, "nobody in view", 1.0, 2.0)


class Cell:
    def __init__(self):
        self.board, self.asked = Board(), []

    def fixtures(self):
        return [], ""

    def ask(self, action):
        self.asked.append(action)
        return True, "cleared"


def pages(cell, folder):
    review = Review(lambda: IncidentStore(folder))
    return [StatusPage(cell, review, "/har", operator) for operator in (False, True)]


def test_every_cause_has_advice_and_a_row_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/stopped.md").read_text()
    rows = re.findall(r"^\| .+ \| \w.+ \| ([A-Z_, ]+) \|$", manual, re.MULTILINE)
    assert set(ADVICE) == set(Cause)
    assert {name for row in rows for name in row.split(", ")} == {each.name for each in Cause}
    assert [kind for kind in Kind if kind.value.rstrip(",") not in manual] == []


def test_old_news_is_never_shown_as_good():
    now = [0.0]
    board = Board(lambda: now[0])
    board.hear_decision(RUN)
    for node in ("left/kinect_bridge", "left/activity_classifier", "right/kinect_bridge"):
        board.hear_report(node, 0, "ok", {"rate_hz": "15.0"})
    assert board.summary()["state"] == "RUN"
    assert [line["text"] for line in board.health()] == ["working, at 15.0 frames a second"] * 2
    now[0] = 3.0
    board.hear_report("right/kinect_bridge", 2, "no depth", {})
    board.hear_report("right/silhouette_tracker", 2, "no frames", {})
    board.hear_report("incident_recorder", 1, "the disk is full", {})
    assert board.summary()["state"] == "NO SIGNAL"
    assert [tuple(line.values()) for line in board.health()] == [
        ("Camera left", "error", "its kinect_bridge is overloaded or has ended"),
        ("Camera right", "error", "no depth"),
        ("Incident recorder", "warning", "the disk is full"),
    ]


def test_the_plan_shows_the_distances_and_zones_where_they_are():
    robot = read_robot(resource("config/robots/rules.yaml"))
    marks = list(FloorPlan(robot, robot.transforms()).fixtures(RUN, ["loading"]))
    centre, radius = robot.volume[0].at[:2], robot.volume[0].radius
    rings = [each.points[:, 0, :2] for each in marks if each.layer == "distances"]
    for ring, distance in zip(rings, (2.0, 1.0), strict=True):
        assert np.linalg.norm(ring - centre, axis=1) == pytest.approx(radius + distance)
    assert {"robot", "bin", "loading (off)", "camera"} < {each.text for each in marks}


def test_blind_spots_are_what_the_confirmed_empty_cell_does_not_show(tmp_path):
    robot, file = read_robot(resource("config/robots/demo.yaml")), tmp_path / "empty_cell.npz"
    plan = FloorPlan(robot, robot.transforms())
    assert plan.blind_spots(file, 0) == []
    (view,) = planned_views(robot, PlannedLens(), 0.0).values()
    empty = EmptyView.of(robot.cameras[0].camera, view, [view.depth] * 3)
    save_empty_cell(file, {"": empty})
    (mark,) = plan.blind_spots(file, 0)

    def is_blind(x, y):
        return any(a[0] <= x <= b[0] and abs(a[1] - y) < 0.06 for a, b in mark.points)

    assert is_blind(1.0, -2.0)  # beside the camera's view
    assert not is_blind(4.0, 0.5)


def test_a_request_that_is_late_or_repeated_resets_nothing(tmp_path):
    _, page = pages(cell := Cell(), tmp_path)
    seen = page.answer(Request("GET", ["state"], {}))["seen"]
    answers = [
        page.answer(Request("PUT", ["reset"], {"seen": each}))["accepted"]
        for each in (seen, seen, seen - 10, seen + 10, None)
    ]
    assert (answers, cell.asked) == ([True, True, False, False, False], ["reset"])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_a_named_address_is_served_over_tls_and_watching_cannot_reset(tmp_path):
    def links(**options):
        settings = PageSettings(address="127.0.0.1", port=0, **options)
        served = serve(settings, "/har", *pages(cell, tmp_path))
        return served.server, [urlsplit(each).path for each in (served.watch, served.operate)]

    def ask(path, body=None):
        trust = ssl.create_default_context(cafile=private_folder() / "127.0.0.1.crt")
        connection = HTTPSConnection(*server.server_address, context=trust, timeout=20)
        headers = {"Origin": server.origin}
        connection.request("PUT" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)

    cell = Cell()
    server, (watch, operate) = links()
    # A client that connects and says nothing holds up nobody else.
    with server.in_background(), socket.create_connection(server.server_address):
        state = ask(watch + "state")[1]
        assert operate.strip("/") not in json.dumps(state)
        for route in ("reset", "confirm_empty", "incidents/a/mark", "label/a/labels"):
            assert ask(watch + route, {"seen": state["seen"]})[0] == 403
        assert ask(watch + "label/a/")[0] == 403
        assert ask(operate + "confirm_empty", {"seen": ask(watch + "state")[1]["seen"]})[0] == 200
    assert cell.asked == ["confirm_empty"]
    for fresh in (False, True):
        server, again = links(new_secrets=fresh)
        server.server_close()
        assert len({watch, operate, *again}) == (4 if fresh else 2)


def test_a_bad_address_or_certificate_is_refused_with_its_cause(tmp_path):
    with pytest.raises(InputError, match="the one that the tablet will use"):
        PageSettings(address="https://localhost/")
    (tmp_path / "empty.pem").touch()
    settings = PageSettings(address="127.0.0.1", port=0, certificate=str(tmp_path / "empty.pem"))
    with pytest.raises(InputError, match="not a certificate"):
        serve(settings, "/har", *pages(Cell(), tmp_path))
