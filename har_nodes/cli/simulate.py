"""`har simulate`: scripted people as a skeleton file, a bag or a data set, with true labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.cli.options import PATH, options_from, overwrite_option
from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import atomic
from har_nodes.core.limits import MAX_FILE_RATE, MAX_PEOPLE
from har_nodes.core.outputs import LABELS_FILE, check_outputs
from har_nodes.core.progress import progress
from har_nodes.core.settings import Settings, setting

if TYPE_CHECKING:
    from har_nodes.recordings.labels import LabelRow
    from har_nodes.simulation.camera import Sensor
    from har_nodes.simulation.scene import Scene

TRUE_IDS_TOPIC = "/truth/track_ids/compressed"
_SUBJECT_PREFIX = "simulated-"


@dataclass(frozen=True)
class Options(Settings):
    scene: str = setting("", "demo (the default), routine, crowd, traffic, or one activity.")
    robot_file: str = setting(
        "", "Film this file's cameras and robot. Its scenes: approach (the default), calibration."
    )
    subject: int = setting(1, "Whose body and manner, for routine or an activity.", (1, 10**6))
    people: int = setting(4, "How many are in the crowd.", (1, MAX_PEOPLE))
    seconds: float = setting(0.0, "Cut the scene here. A crowd or traffic lasts 60.", (0, 10**6))
    subjects: int = setting(0, "Write a data set of this many subjects.", (0, 1000))
    takes: int = setting(2, "Of each scene, by each subject of a data set.", (1, 1000))
    images: bool = setting(False, "Write depth and colour images in place of skeletons.")
    color: bool = setting(True, "Whether images have colour as well as depth.")
    width: int = setting(640, "Of the images, which are 4:3.", (64, 1920))
    rate: float = setting(
        0.0, "Frames a second. [default: 30, or 15 for images]", (0, MAX_FILE_RATE)
    )
    camera_height: float = setting(1.5, "Metres above the floor.", (0.2, 2.9))
    tilt: float = setting(10.0, "Degrees by which the camera looks down.", (-30, 90))
    noise: float = setting(1.0, "Scales the sensor's noise and dropouts; 0 is perfect.", (0, 10))
    seed: int = setting(0, "The same seed gives the same recording.", (0, 2**31))


@click.command()
@click.argument("target", type=PATH)
@options_from(Options)
@overwrite_option
def command(target: Path, overwrite: bool, **values: Any) -> None:
    """Write scripted people to TARGET, and their true labels to labels.csv beside it.

    TARGET is a skeleton file (.csv, .csv.gz) or a bag (.mcap, .db3, or a folder). With --subjects
    it is a new data set, and --scene lists its activities, such as walk,wave,fall. An earlier
    simulated file is replaced, any other only with --overwrite, and a folder never.

    \b
    har simulate demo.csv
    har simulate crowd.mcap --scene crowd --images --seconds 10
    har simulate cell --subjects 4 --scene walk,wave,pick_up
    har simulate walk.mcap --robot-file cell.yaml --scene calibration --no-color
    """
    options = Options(**values)
    if options.subjects and options.robot_file:
        raise InputError("--robot-file writes one bag, so it cannot go with --subjects")
    if options.subjects:
        rows, labels = _data_set(target, options), target / LABELS_FILE
    else:
        rows, labels = _recording(target, options, overwrite), target.parent / LABELS_FILE
    click.echo(f"Wrote {target}, and {len(rows)} true labels to {labels}.")


def _recording(target: Path, options: Options, overwrite: bool) -> list["LabelRow"]:
    from har_nodes.recordings.labels import editing_labels

    if target.name.lower() == LABELS_FILE:
        raise InputError(f"{target}: that name is for the labels; choose another")
    with editing_labels(target.parent) as listed:
        check_outputs([target], [options.robot_file], overwrite or _was_simulated(target, listed))
        if options.robot_file:
            rows = _write_cell(target, options)
        else:
            rows = _write(target, _scene(options.scene or "demo", options), options)
        listed[:] = [row for row in listed if row.recording != target.name] + rows
    return rows


def _was_simulated(target: Path, listed: list["LabelRow"]) -> bool:
    """Whether `labels.csv` lists only simulated people in `target`, and is the newer file."""
    subjects = {row.subject for row in listed if row.recording == target.name}
    return (
        bool(subjects)
        and all(subject.startswith(_SUBJECT_PREFIX) for subject in subjects)
        and target.exists()
        and target.stat().st_ctime <= (target.parent / LABELS_FILE).stat().st_ctime
    )


def _data_set(target: Path, options: Options) -> list["LabelRow"]:
    from har_nodes.recordings.labels import write_labels
    from har_nodes.simulation.scripts import ACTIVITIES

    if target.exists():
        raise InputError(f"{target}: exists already; a data set is written to a new folder")
    names = dict.fromkeys(name.strip() for name in (options.scene or "routine").split(","))
    for name in names:
        if name not in ("routine", *ACTIVITIES):
            raise InputError(f"no activity '{name}': {suggest(name, ('routine', *ACTIVITIES))}")
    takes = [
        (name, subject, take)
        for subject in range(1, options.subjects + 1)
        for name in names
        for take in range(1, options.takes + 1)
    ]
    suffix = ".mcap" if options.images else ".csv.gz"
    rows = []
    with atomic(target) as folder:
        folder.mkdir()
        for name, subject, take in progress(takes, "Simulating", "take"):
            own = replace(options, subject=subject, seed=(1000 * options.seed + take) % 2**31)
            file = folder / f"{name}_s{subject:02}_t{take}{suffix}"
            rows += _write(file, _scene(name, own), own)
        write_labels(folder, rows)
    return rows


def _scene(name: str, options: Options) -> "Scene":
    from har_nodes.simulation import scripts
    from har_nodes.simulation.room import Viewpoint

    seed, seconds = options.seed, options.seconds or 60.0
    if name == "demo":
        scene = scripts.demo(seed)
    elif name == "routine":
        scene = scripts.routine(options.subject, seed)
    elif name == "crowd":
        scene = scripts.crowd(options.people, seconds, seed)
    elif name == "traffic":
        scene = scripts.traffic(seconds, seed=seed)
    elif name in scripts.ACTIVITIES:
        scene = scripts.take(name, options.subject, seed)
    else:
        known = ("demo", "routine", "crowd", "traffic", *scripts.ACTIVITIES)
        raise InputError(f"no scene '{name}': {suggest(name, known)}")
    return replace(
        scene,
        seconds=min(options.seconds or scene.duration, scene.duration),
        viewpoint=Viewpoint(height=options.camera_height, tilt=options.tilt),
    )


def _write(path: Path, scene: "Scene", options: Options) -> list["LabelRow"]:
    """Write one recording, and give its rows for `labels.csv`."""
    from har_nodes.recordings.skeleton_files import write_skeletons
    from har_nodes.simulation.scene import DROPOUT, NOISE

    rate = options.rate or (15.0 if options.images else 30.0)
    if options.images:
        _write_images(path, scene, rate, options)
    else:
        frames = scene.skeletons(rate, NOISE * options.noise, DROPOUT * options.noise)
        counted = progress(frames, path.name, "frame", round(scene.duration * rate))
        write_skeletons(path, counted, confidence=False)
    return _label_rows(path, scene, rate, options)


def _write_cell(path: Path, options: Options) -> list["LabelRow"]:
    from har_nodes.cli.simulate_cell import write_cell
    from har_nodes.core.robot import read_robot
    from har_nodes.simulation.cell import SimulatedCell

    robot, rate = read_robot(options.robot_file), options.rate or 15.0
    try:
        cell = SimulatedCell(robot, options.scene or "approach", options.seconds, options.seed)
    except InputError as error:
        raise InputError(f"{options.robot_file}: {error}") from None
    write_cell(path, cell, _sensor(rate, options))
    return _label_rows(path, cell.scene, rate, options)


def _sensor(rate: float, options: Options) -> "Sensor":
    from har_nodes.simulation.camera import Sensor

    sensor = Sensor(options.width, options.width * 3 // 4, rate, options.color)
    faults = {name: getattr(sensor, name) * options.noise for name in ("noise", "holes", "flying")}
    return replace(sensor, **faults)


def _label_rows(path: Path, scene: "Scene", rate: float, options: Options) -> list["LabelRow"]:
    from har_nodes.recordings.labels import LabelRow

    labels = list(scene.labels())
    last_frame = scene.duration - 1 / rate
    alone = all(track == 1 for track, _ in labels)
    rows = []
    for track, each in labels:
        start, end = round(each.start, 3), round(each.end, 3)
        if start < min(end, last_frame):
            subject = f"{_SUBJECT_PREFIX}{options.subject if alone else track}"
            named = None if alone else track  # so that any tracker's id will do
            rows.append(LabelRow(path.name, subject, each.label, start, end, named))
    return rows


def _write_images(path: Path, scene: "Scene", rate: float, options: Options) -> None:
    import cv2
    import numpy as np

    from har_nodes.recordings.bags import write_bag
    from har_nodes.recordings.rgbd_bags import add_compressed, add_rgbd
    from har_nodes.simulation.camera import film

    shots = film(scene, _sensor(rate, options))
    with write_bag(path) as bag:
        for shot in progress(shots, path.name, "frame", round(scene.duration * rate)):
            add_rgbd(bag, shot.frame)
            png = cv2.imencode(".png", shot.ids.clip(0).astype(np.uint16))[1]
            add_compressed(bag, TRUE_IDS_TOPIC, shot.frame, "mono16; png compressed mono16", png)
