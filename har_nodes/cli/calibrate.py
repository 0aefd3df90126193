"""`har calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.camera.topics import NONE
from har_nodes.cli.options import PATH, options_from
from har_nodes.core.errors import InputError
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.core.robot import Mount, Robot, read_robot
from har_nodes.offline import ReadOptions
from har_nodes.offline.recording import Recording

if TYPE_CHECKING:
    from har_nodes.calibration.cell import Calibration
    from har_nodes.calibration.footage import FootageCollector

MAX_SECONDS = 300.0


@click.command()
@click.argument("recording", type=PATH, required=False)
@click.option("--robot-file", type=PATH, required=True, help="Lists the cameras and the robot.")
@click.option("-o", "--out", type=PATH, help="Write the robot file here, with the poses filled in.")
@click.option(
    "--seconds",
    type=click.FloatRange(5, MAX_SECONDS),
    help=f"How long to look. [default: 40 live, {MAX_SECONDS:g} of a bag]",
)
@click.option(
    "--floor-z",
    type=click.FloatRange(-100, 100),
    default=0.0,
    help="The floor's z in the fixed frame, for a camera on a driving base. [default: 0]",
)
@options_from(ReadOptions, "depth_topic", "depth_unit")
def command(
    recording: Path | None,
    robot_file: Path,
    out: Path | None,
    seconds: float | None,
    floor_z: float,
    **options: Any,
) -> None:
    """Find the pose of each camera that has no `at`, from RECORDING or from the live topics.

    Start with nobody in view. Then walk loops and zigzags for half a minute, all over the floor
    that the cameras share. If no camera has a pose yet, have the robot move too, and keep clear
    of it: nothing protects you yet. Cameras that have a pose are checked against one another.

    \b
      har calibrate walk.mcap --robot-file cell.yaml -o calibrated.yaml
      har calibrate --robot-file cell.yaml -o calibrated.yaml
    """
    from har_nodes.calibration.cell import calibrate
    from har_nodes.calibration.robot_file import write_poses

    robot_file, out = robot_file.expanduser(), out and out.expanduser()
    check_outputs([out], [recording], overwrite=False, writes_yaml=True)
    if out and not out.parent.is_dir():
        raise InputError(f"{out}: there is no such folder")
    robot = read_robot(robot_file)
    mounts = _mounts(robot, robot_file, options["depth_topic"])
    if recording:
        choices = ReadOptions.among(options | {"robot_file": str(robot_file), "color_topic": NONE})
        collector = _read(recording, choices, mounts, seconds or MAX_SECONDS)
    else:
        from har_nodes.ros.nodes.calibrator import watch

        collector = watch(robot, mounts, seconds or 40.0, **options)
    try:
        result = calibrate(collector, floor_z)
    except InputError as error:
        raise InputError(f"{recording}: {error}" if recording else str(error)) from None
    _report(result)
    if out:
        write_poses(robot_file, out, result.cameras)
        click.echo(f"Wrote {out}.")


def _mounts(robot: Robot, path: Path, depth_topic: str) -> dict[str, Mount]:
    if not robot.cameras:
        raise InputError(f"{path}: lists no cameras; give each one's `camera` and `frame`")
    if len(robot.cameras) == 1:
        return {"": robot.cameras[0]}
    if depth_topic:
        raise InputError(f"{path}: lists several cameras, so their topics belong in it")
    for mount in robot.cameras:
        if not mount.at and not mount.has_source:
            raise InputError(f"{path}: camera '{mount.label}' needs a depth_topic or a preset")
    if not robot.sourced_cameras:
        raise InputError(f"{path}: no camera has a depth_topic or a preset")
    return robot.sourced_cameras


def _read(
    path: Path, choices: ReadOptions, mounts: dict[str, Mount], seconds: float
) -> "FootageCollector":
    from har_nodes.calibration.footage import FootageCollector

    with Recording(path, choices) as recording:
        if not all(camera.streams.depth for camera in recording.cameras.values()):
            raise InputError(f"{path}: has no depth images, which calibration needs")
        collector = FootageCollector(recording.robot, recording.transforms, mounts)
        for each in progress(recording.observations(), str(path), "frame"):
            if each.rgbd:
                collector.add(each.camera, each.rgbd)
            if collector.seconds > seconds:
                break
    return collector


def _report(result: "Calibration") -> None:
    from har_nodes.calibration.robot_file import entry_of

    for camera in result.cameras:
        entry, sure = entry_of(camera), camera.estimate
        click.echo(
            f"{camera.mount.label}, in {camera.mount.frame}, from {camera.source}\n"
            f"  at: {entry['at']}\n  rpy_degrees: {entry['rpy_degrees']}\n"
            f"  error: about {100 * sure.metres:.1f} cm and {sure.degrees:.2f}°; "
            f"single measurements miss by {100 * camera.miss:.1f} cm"
        )
    if not result.cameras:
        click.echo("Every camera has a pose already. Remove a camera's `at` to find it anew.")
    for note in result.notes:
        click.echo(f"Note: {note}.")
