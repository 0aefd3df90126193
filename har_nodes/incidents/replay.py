"""`har supervise` with incidents: it replays one as it ran, and records those of any recording."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from har_nodes.core.frames import SECOND
from har_nodes.core.observation import Observation
from har_nodes.incidents import store
from har_nodes.incidents.cell_files import topic
from har_nodes.incidents.store import Incident
from har_nodes.offline import decisions
from har_nodes.pipeline.builders import Tracking
from har_nodes.pipeline.camera import CameraChain
from har_nodes.pipeline.cell import CellChain

_OPTIONS = {
    "robot_file": store.ROBOT_FILE,
    "params_file": store.PARAMETERS,
    "model": store.MODEL,
    "danger_file": store.DANGER_FILE,
    "empty_cell": store.EMPTY_CELL,
}


def incident_of(path: Path) -> Incident | None:
    """The incident of which this is the folder or the recording, if it is."""
    folder = path.parent if path.name == store.RECORDING else path
    return Incident.read(folder) if (folder / store.DESCRIPTION).is_file() else None


def options_of(incident: Incident) -> dict[str, Any]:
    """The options of `har supervise` with which the incident runs as it did."""
    from har_nodes.recordings.bags import open_bag  # slow to import, and only for an incident

    files = {option: incident.folder / name for option, name in _OPTIONS.items()}
    options: dict[str, Any] = {option: file for option, file in files.items() if file.exists()}
    # Its robot file names no colour, since few incidents have any. Pictures show what there is.
    color = topic("", "color/image/compressed")
    with open_bag(incident.recording) as bag:
        if color in bag.topics:
            options["color_topic"] = color
    return options | {"pose": False}  # its skeletons are recorded, if the cell had any


def supervise(
    recording: Path, incidents: Path | None = None, **options: Any
) -> Iterator[Observation]:
    """As `offline.decisions.supervise`, with two more options: `incidents` and `empty_cell`.

    For an incident's recording, each file that is not given is taken from its folder.
    """
    if incident := incident_of(recording):
        recording = incident.recording
        options |= {k: v for k, v in options_of(incident).items() if not options.get(k)}
    empty_cell = options.pop("empty_cell", None)
    if incidents:
        options["people"] = True
    cells: list[CellChain] = []

    def prepare(chains: Mapping[str, CameraChain], cell: CellChain) -> None:
        cells.append(cell)
        if empty_cell:
            cell.supervisor.load_empty_cell(empty_cell)
        for camera, chain in chains.items():
            if incident and (file := incident.folder / store.room_file(camera)).exists():
                from har_nodes.incidents.rooms import teach_room  # OpenCV, only for images

                teach_room(file, chain.worker(Tracking).tracker)

    def replay() -> Iterator[Observation]:
        for last in decisions.supervise(recording, prepare=prepare, **options):
            yield last
        if incident:  # frames that stopped coming are part of what happened
            end = last.stamp + round(max(incident.seconds - last.time, 0) * SECOND)
            *silence, _ = cells[0](end, {})
            yield from (Observation(each.stamp, safety=each, time=time) for time, each in silence)

    if incidents is None:
        return replay()
    from har_nodes.incidents.offline_recorder import record

    return record(replay(), recording, incidents, options, lambda: cells[0].supervisor.empty_views)
