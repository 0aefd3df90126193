"""What the status page asks of its server."""

import threading
import time
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import Protocol

from har_nodes.core.errors import InputError
from har_nodes.drawing.sketch import Mark
from har_nodes.status.advice import ACTIONS, QUESTIONS
from har_nodes.status.board import Board
from har_nodes.status.plan import people_marks
from har_nodes.status.review import Review
from har_nodes.web.marks import as_json
from har_nodes.web.server import Refusal, Request, static_file

_MAX_DELAY = 2.0  # seconds from the state that an operator saw to the arrival of their request


class RunningCell(Protocol):
    """What the page needs of the node that serves it."""

    board: Board

    def fixtures(self) -> tuple[list[Mark], str]:
        """The plan without its people and, if some of it cannot be drawn, why."""

    def ask(self, action: str) -> tuple[bool, str]:
        """Whether the supervisor did one of `ACTIONS`, and what it did or why not."""


class StatusPage:
    """Only an `operator` may reset, confirm, mark and label. Anyone else watches."""

    def __init__(self, cell: RunningCell, review: Review, name: str, operator: bool) -> None:
        self._cell, self._review, self._name, self._operator = cell, review, name, operator
        # The latest request and its answer, which is given again if that request is repeated.
        self._answered: tuple[object, dict[str, object]] = None, {}
        self._acting = threading.Lock()

    def answer(self, request: Request) -> object:
        labelling = request.route[:1] == ["label"]
        if not self._operator and (request.method != "GET" or labelling):
            raise Refusal(HTTPStatus.FORBIDDEN, "this address is for watching only")
        match request.method, request.route:
            case "GET", ["state"]:
                return self._state()
            case "PUT", [action] if action in ACTIONS:
                return self._act(action, request.body.get("seen"))
            case "GET", ["incidents"]:
                return self._review.listing()
            case "GET", ["incidents", name, "decisions"]:
                return self._review.decisions(name)
            case "GET", ["incidents", name, "status" | "sketches", *_]:
                return self._review.page(name).answer(replace(request, route=request.route[2:]))
            case "PUT", ["incidents", name, "mark"]:
                if not isinstance(mark := request.body.get("mark", ""), bool | None):
                    raise InputError("a mark is true, false or null")
                return {"mark": self._review.store().mark(name, mark).mark}
            case _, ["label", name, *route] if route:
                return self._review.page(name).answer(replace(request, route=route))
        return static_file(request, Path(__file__).parent)

    def _state(self) -> dict[str, object]:
        board = self._cell.board
        fixtures, problem = self._cell.fixtures()
        if (people := board.people) is None:
            problem = "People are not drawn: the cameras cannot say where they are."
        return {
            **board.summary(),
            "name": self._name,
            "operator": self._operator,
            "questions": QUESTIONS,
            "seen": time.monotonic(),
            "health": board.health(),
            "fixtures": as_json(fixtures),
            "people": as_json(people_marks(people) if people else ()),
            "note": problem,
        }

    def _act(self, action: str, seen: object) -> dict[str, object]:
        """A request that a failing link held up, or sent twice, must not end a later stop."""
        with self._acting:
            if self._answered[0] != (action, seen):
                if not (isinstance(seen, float) and 0 <= time.monotonic() - seen < _MAX_DELAY):
                    accepted, message = False, "the request took too long to arrive; try again"
                else:
                    accepted, message = self._cell.ask(action)
                self._answered = (action, seen), {"accepted": accepted, "message": message}
            return self._answered[1]
