"""`status_page`: serves a cell's status page. It runs apart from whatever stops the robot."""

import os
import sys
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rcl_interfaces.srv import GetParameters

from har_nodes.core.errors import InputError
from har_nodes.core.robot import read_robot
from har_nodes.drawing.sketch import Mark
from har_nodes.incidents.settings import RECORDER
from har_nodes.incidents.store import EMPTY_CELL, IncidentStore, default_folder
from har_nodes.pipeline.camera import SUPERVISOR
from har_nodes.ros.nodes.operator_link import OperatorLink
from har_nodes.ros.runtime.node import spin
from har_nodes.ros.runtime.tf import listen_transforms
from har_nodes.ros.topics.people import PEOPLE
from har_nodes.status.page import StatusPage
from har_nodes.status.plan import FloorPlan
from har_nodes.status.review import Review
from har_nodes.status.serving import PageSettings, serve
from har_nodes.web.server import Page


class StatusPageNode(OperatorLink):
    NAME = "status_page"
    SETTINGS = PageSettings
    settings: PageSettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._plan: FloorPlan | None = None
        self._no_plan = "waiting for the robot file"
        self._fixtures: tuple[list[Mark], str] = [], ""
        self._asked = False  # for the robot file, since the supervisor was last silent
        self._supervisor = self.create_client(GetParameters, f"{SUPERVISOR}/get_parameters")
        if self.settings.robot_file:
            self._adopt(self.settings.robot_file)
        self.listen(PEOPLE, self.board.hear_people, optional=True)
        self.create_timer(0.2, self._draw, clock=self.steady_clock)

        review, cell = Review(self._incidents), self.get_namespace()
        pages: list[Page] = [StatusPage(self, review, cell, operator) for operator in (False, True)]
        domain = int(os.environ.get("ROS_DOMAIN_ID", "").strip() or 0)
        served = serve(self.settings, f"{cell} {domain}", *pages)
        self._running = ExitStack()
        self._running.callback(review.close)
        self._running.enter_context(served.server.in_background())
        # Not through the logger, since anyone on the ROS network can read /rosout.
        print(f"To watch:   {served.watch}\nTo operate: {served.operate}", flush=True)
        if served.fingerprint:
            print(f"The certificate's SHA-256 is {served.fingerprint}", file=sys.stderr)
        if self.settings.browser:  # a text browser would block
            threading.Thread(target=webbrowser.open, args=[served.operate], daemon=True).start()

    def fixtures(self) -> tuple[list[Mark], str]:
        return self._fixtures

    def close(self) -> None:
        self._running.close()

    def _incidents(self) -> IncidentStore:
        folder = self.settings.incidents or self.board.value(RECORDER, "folder")
        return IncidentStore(folder or default_folder(self.get_namespace()))

    def _draw(self) -> None:
        """On ROS's thread, which is the one that changes the transforms."""
        decision = self.board.decision
        if decision is None:
            self._fixtures, self._asked = ([], ""), False
            return
        if not (self._asked or self.settings.robot_file) and self._supervisor.service_is_ready():
            self._asked = True
            call = self._supervisor.call_async(GetParameters.Request(names=["robot_file"]))
            call.add_done_callback(self._hear_robot_file)
        try:
            if self._plan is None:
                raise InputError(self._no_plan)
            zones_off = self.board.value(SUPERVISOR, "zones_off").split()
            marks = list(self._plan.fixtures(decision, zones_off))
        except InputError as error:
            self._fixtures = [], f"The robot is not drawn: {error}."
            return
        try:
            folder = self.board.value(SUPERVISOR, "state_dir")
            blind = folder and self._plan.blind_spots(Path(folder, EMPTY_CELL), decision.stamp)
            self._fixtures = [*(blind or ()), *marks], ""
        except (InputError, OSError) as error:
            self._fixtures = marks, f"Blind spots are not drawn: {error}."

    def _hear_robot_file(self, call: Any) -> None:
        try:
            self._adopt(next((each.string_value for each in call.result().values), ""))
        except (InputError, OSError) as error:  # it may be on another machine
            self._plan, self._no_plan = None, f"{error}; give the page a robot_file"

    def _adopt(self, robot_file: str) -> None:
        robot = read_robot(robot_file)
        if self._plan is None or robot != self._plan.robot:
            transforms = robot.transforms()
            self._plan = FloorPlan(robot, transforms)
            listen_transforms(self, transforms)


def main() -> None:
    spin(StatusPageNode)
