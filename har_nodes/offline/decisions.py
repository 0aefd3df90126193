"""A recording to the robot's decisions: every camera's chain, and then the cell's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from har_nodes.core.errors import InputError
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Placement
from har_nodes.core.transforms import MissingTransform
from har_nodes.offline.recording import ReadOptions, Recording
from har_nodes.offline.refusals import Refusals, attempt
from har_nodes.pipeline.camera import CLASSIFIER, SUPERVISOR, CameraChain
from har_nodes.pipeline.cell import CellChain, heard_of, labels_for, sources_for
from har_nodes.pipeline.setup import Wiring
from har_nodes.recognition.model import Model, load_model
from har_nodes.safety.settings import SafetySettings

#: Called before the first frame, with each camera's chain by name, and the cell's.
Prepare = Callable[[Mapping[str, CameraChain], CellChain], object]


def supervise(
    recording: Path | str,
    robot_file: Path | str = "",
    model: Model | Path | str | None = None,
    empty_at: float | None = None,
    danger_file: Path | str | None = None,
    draw: bool = False,
    people: bool = False,
    prepare: Prepare | None = None,
    **options: Any,
) -> Iterator[Observation]:
    """Each frame of a recording with all that was found in it, and the decision in `safety`.

    A gap in the recording gives observations that hold nothing but a decision. `options` are those
    of `har supervise`, such as `camera_motion="moving"`. With `draw`, each has a `placement`,
    and with `people`, everyone in the cell, merged from all cameras.
    """
    texts = {name: str(v) if isinstance(v, Path) else v for name, v in options.items()}
    choices = ReadOptions.parse(texts | {"robot_file": str(robot_file)}, "supervise")
    given = choices.parameters(CLASSIFIER)
    if not isinstance(model, Model):
        model = load_model(model or given.get("model"))
    levels = danger_file or given.get("danger_file", "")
    with Recording(recording, choices) as opened:
        cameras = {n: opened.wiring(n, model.recipe.input, model, levels) for n in opened.cameras}
        yield from decide(
            opened.observations(), cameras, empty_at, opened.path, draw, people, prepare
        )


def decide(
    observations: Iterable[Observation],
    cameras: Mapping[str, Wiring],
    empty_at: float | None = None,
    name: Path = Path("recording"),
    draw: bool = False,
    people: bool = False,
    prepare: Prepare | None = None,
) -> Iterator[Observation]:
    """As `supervise`, for frames from anywhere. The `cameras` share a robot and its transforms."""
    chains = {camera: CameraChain(wiring) for camera, wiring in cameras.items()}
    first = next(iter(cameras.values()))
    values = first.parameters(SUPERVISOR) | {"sources": sources_for(cameras), "replay": True}
    values["labels"] = labels_for(first.model, cameras)
    if empty_at is not None:
        values["empty_at"] = empty_at
    cell = CellChain(SafetySettings.from_parameters(values), first.robot, first.transforms)
    if prepare:
        prepare(chains, cell)
    refusals, used = Refusals(name), False
    for observation in observations:
        attempt(chains[observation.camera], observation)
        *gap, last = cell(observation.stamp, heard_of(observation))
        observation.time, observation.safety = last
        observation.refusal = observation.refusal or cell.supervisor.refusal(observation.camera)
        refusals.note(observation)
        used = used or (observation.activities is not None and not observation.refusal)
        yield from (Observation(each.stamp, safety=each, time=time) for time, each in gap)
        if draw:
            observation.placement = _placement(first, cell, observation)
        if people:
            observation.people = cell.people()
        yield observation
    refusals.report(used)
    if not used:
        raise InputError(f"{name}: holds no frame")


def _placement(wiring: Wiring, cell: CellChain, observation: Observation) -> Placement | None:
    frame = observation.rgbd or observation.skeletons
    if frame is None:
        return None
    floor = observation.silhouettes.floor if observation.silhouettes else None
    where = wiring.transforms, frame.frame_id, frame.stamp
    try:
        return Placement.of(wiring.robot, *where, floor, cell.supervisor.overview.zones.switched_on)
    except MissingTransform:
        return None  # the decision's reason says so
