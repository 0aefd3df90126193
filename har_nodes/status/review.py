"""Incidents as the page lists, plays and marks them."""

import csv
import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from har_nodes.incidents.replay import options_of
from har_nodes.incidents.store import DECISIONS, Incident, IncidentStore
from har_nodes.labelling.label_store import LabelStore
from har_nodes.labelling.page import LabelPage
from har_nodes.labelling.player import Player
from har_nodes.offline import ReadOptions, Recording
from har_nodes.recognition.model import load_model
from har_nodes.status.advice import plainly

_LISTED = 100  # incidents
_KEPT_OPEN = 3


class Review:
    """`store` is asked each time, since the recorder may name its folder at any moment."""

    def __init__(self, store: Callable[[], IncidentStore]) -> None:
        self.store = store
        self._open: dict[str, LabelPage] = {}
        self._lock = threading.Lock()

    def listing(self) -> list[dict[str, object]]:
        keys = ("name", "time", "trigger", "at", "mark")
        newest = self.store().incidents()[:_LISTED]
        return [
            {key: getattr(each, key) for key in keys} | {"reason": plainly(each.reason)}
            for each in newest
        ]

    def decisions(self, name: str) -> list[dict[str, object]]:
        """What the robot was told during an incident: a row for each change."""
        with (self.store().incident(name).folder / DECISIONS).open(encoding="utf-8-sig") as file:
            runs = groupby(csv.DictReader(file), lambda row: (row["state"], row["reason"]))
            return [
                {"time": float(next(rows)["time"]), "state": state, "reason": plainly(reason)}
                for (state, reason), rows in runs
            ]

    def page(self, name: str) -> LabelPage:
        """The labelling page on an incident. The status page shares its player."""
        with self._lock:
            self._open[name] = page = self._open.pop(name, None) or _open(
                self.store().incident(name)
            )
            if len(self._open) > _KEPT_OPEN:
                self._open.pop(next(iter(self._open))).player.close()
            return page

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].player.close()


def _open(incident: Incident) -> LabelPage:
    own = options_of(incident)
    model = load_model(own.get("model"))
    texts = {key: str(own.get(key, "")) for key in ("robot_file", "params_file", "color_topic")}
    options = ReadOptions.among(texts | {"pose": False})
    with Recording(incident.recording, options) as recording:
        cameras = recording.cameras
    if len(cameras) > 1:  # the page shows one: that which the reason names, or else the first
        words = incident.reason.replace("'", " ").replace(",", " ").replace("/", " ").split()
        name = next((each for each in cameras if each in words), next(iter(cameras)))
        options = replace(options, **vars(cameras[name].topics))
    player = Player.open(incident.recording, model, options)
    store = LabelStore(incident.recording, incident.folder)
    return LabelPage(player, store, incident.name, labels=model.labels, anonymous=True)
