"""Feeds the incident recorder from a recording, on that recording's clock."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.observation import Observation
from har_nodes.incidents.archive import Archive
from har_nodes.incidents.cell_files import SetupFiles, model_files
from har_nodes.incidents.events import START
from har_nodes.incidents.recorder import IncidentRecorder
from har_nodes.incidents.settings import RECORDER, IncidentSettings
from har_nodes.incidents.store import IncidentStore
from har_nodes.offline.recording import RecordedTransforms, transforms_in
from har_nodes.pipeline.camera import CLASSIFIER
from har_nodes.pipeline.setup import Setup
from har_nodes.recordings.bag_types import known_types
from har_nodes.recordings.bags import open_bag
from har_nodes.recordings.robot_bags import TRANSFORMS, describe_robot
from har_nodes.recordings.skeleton_files import is_table
from har_nodes.safety.empty_cell import EmptyView

log = logging.getLogger(__name__)

_DATED_FROM = 10**9  # seconds since 1970. A smaller stamp counts from a camera's start.
_BATCH = 1000  # events


def record(
    observations: Iterable[Observation],
    recording: Path,
    folder: Path,
    options: Mapping[str, Any],
    empty_views: Callable[[], Mapping[str, EmptyView]],
) -> Iterator[Observation]:
    """Pass on the `observations` of `har supervise`, and write their events and incidents."""
    texts = {name: str(v) if isinstance(v, Path) else v for name, v in options.items()}
    setup = Setup.among(texts)
    settings = IncidentSettings.among(setup.parameters(RECORDER))
    given = setup.parameters(CLASSIFIER)
    paths = (options.get(name) or given.get(name, "") for name in ("model", "danger_file"))
    setup_files = SetupFiles(setup)
    if setup_files.robot.urdf_topic and not is_table(recording):
        with open_bag(recording) as bag:
            describe_robot(bag, setup_files.robot)
    files = setup_files.contents() | model_files(*paths)
    store, source = IncidentStore(folder), str(recording.resolve())
    if any(each.detail == source for each in store.events.recent(-1, [START])):
        raise InputError(f"{folder}: holds the events of {recording} already; name another folder")

    began, now = recording.stat().st_mtime, None
    recorder = IncidentRecorder(
        settings, lambda time: began + time, files, lambda: copy.deepcopy(empty_views())
    )
    changed, transforms = recorder.journal.changed, _transforms(recording)
    with closing(Archive(store, settings, limited=False)) as archive:
        archive.describe_cell(files)

        def write(time: float, ending: bool) -> None:
            for clip in recorder.finished(time, ending):
                archive.write_incident(clip)
                log.warning(
                    "saved an incident at %.2f s: %s", clip.trigger.now, clip.trigger.reason
                )
            if ending or len(changed) > _BATCH:
                archive.write_events(list(changed))
                changed.clear()

        waiting = next(transforms, None)
        for each in observations:
            if now is None:
                began = each.stamp / SECOND if each.stamp > _DATED_FROM * SECOND else began
                recorder.journal.note(each.time, START, "recording", source)
            now = each.time
            while waiting and waiting.is_due(each.stamp):
                data = known_types().serialize_cdr(waiting.message, TRANSFORMS)
                recorder.transforms(now, bytes(data), waiting.static)
                waiting = next(transforms, None)
            feed(recorder, each)
            write(now, ending=False)
            yield each
        write(now or 0.0, ending=True)


def feed(recorder: IncidentRecorder, observation: Observation) -> None:
    """Give the recorder all that its node would hear of one observation."""
    now, camera = observation.time, observation.camera
    if observation.rgbd:
        recorder.images(camera, now, observation.rgbd)
    if observation.silhouettes:
        recorder.silhouettes(camera, now, observation.silhouettes)
    if skeletons := observation.skeletons or observation.bodies:
        recorder.skeletons(camera, now, skeletons)
    if observation.people:
        recorder.journal.people(now, observation.people)
    if observation.safety:
        recorder.decision(now, observation.safety)


def _transforms(recording: Path) -> Iterator[RecordedTransforms]:
    if not is_table(recording):
        with open_bag(recording) as bag:
            yield from transforms_in(bag)
