"""`har doctor`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from har_nodes.cli.options import PATH, options_from
from har_nodes.core.errors import InputError
from har_nodes.core.robot import Robot, read_robot
from har_nodes.doctor.coverage import PlannedLens, fixed_zones, planned_views, recorded_views
from har_nodes.doctor.findings import Findings
from har_nodes.doctor.mounting import Mounting, Site
from har_nodes.offline import ReadOptions
from har_nodes.recordings.bag_topics import BagTopics, camera_topics
from har_nodes.safety.coverage import Coverage
from har_nodes.safety.rules.rulebook import Rulebook
from har_nodes.safety.rules.sight import unseen_zones
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings

log = logging.getLogger(__name__)


@click.command()
@click.argument("bag", type=PATH, required=False)
@click.option(
    "--seconds",
    type=click.FloatRange(0.5, 3600),
    help="How long to look. [default: 3 live, 60 of a bag]",
)
@click.option(
    "--map", "picture", type=PATH, help="Draw the cell from above to a .png, .svg or .pdf."
)
@options_from(Site)
@options_from(PlannedLens)
@options_from(BagTopics, "depth_topic", "color_topic", "body_topic", "joint_map", "depth_unit")
def command(bag: Path | None, seconds: float | None, picture: Path | None, **options: Any) -> None:
    """Check the running camera, or BAG, and say which launch line to use.

    It shows the preset that fits, the rates, delay, QoS, registration and the floor's tilt, and
    checks the camera-to-robot transform against that floor. It exits with 1 if it finds a problem.
    With --map and no BAG, it draws what the robot file's cameras would see, and needs no camera.
    """
    site, choice = Site.among(options), BagTopics.among(options)
    robot, has_problems = _read_whole_robot_file(site.robot_file), False
    if bag or not picture:
        for name, report in _examine(bag, choice, site, robot, seconds):
            click.echo(f"Camera {name}\n\n{report}\n" if name else report)
            has_problems |= bool(report.problems)
    if picture:
        _draw(picture, bag, robot, site, options)
    raise SystemExit(int(has_problems))


def _read_whole_robot_file(path: str) -> Robot:
    """Also refuse the zones, rules and adapters that the supervisor would refuse at its start."""
    robot = read_robot(path)
    Rulebook.of(robot, path)
    if robot.adapters:
        try:
            from har_nodes.ros.adapters import read_adapters
        except ModuleNotFoundError:
            log.warning("%s: its adapters are not checked, since that needs ROS 2", path)
        else:
            read_adapters(robot.adapters, path)
    return robot


def _examine(
    path: Path | None, choice: BagTopics, site: Site, robot: Robot, seconds: float | None
) -> Iterator[tuple[str, Findings]]:
    """Each camera's name and findings, from the bag at `path` or else from the running graph."""
    if path:
        from har_nodes.doctor.bags import examine_bag
        from har_nodes.recordings.bags import open_bag

        with open_bag(path) as bag:
            for name, topics in camera_topics(robot, choice, bag.topics).items():
                yield name, examine_bag(bag, topics, Mounting(site, robot), seconds or 60)
    else:
        from har_nodes.ros.nodes.doctor import examine_graph

        for name, topics in camera_topics(robot, choice).items():
            yield name, examine_graph(topics, Mounting(site, robot), seconds or 3)


def _draw(
    picture: Path, bag: Path | None, robot: Robot, site: Site, options: dict[str, Any]
) -> None:
    from har_nodes.doctor.coverage_map import draw_map

    if robot.unset:
        raise InputError(f"a map needs a --robot-file that gives {', '.join(robot.unset)}")
    if bag:
        views = recorded_views(bag, ReadOptions.among(options))
    else:
        views = planned_views(robot, PlannedLens.among(options), site.floor_z)
    protection = Protection.of_anyone(robot.motion, SafetySettings())
    coverage = Coverage.of(list(views.values()), protection)
    rulebook, zones = Rulebook.of(robot), fixed_zones(robot, next(iter(views.values())))
    guarded = [name for name, shapes in rulebook.zones.items() if shapes[0].guarded]
    draw_map(picture, coverage, views, zones, guarded)
    missed = unseen_zones(rulebook.rules, zones, list(views.values()), SafetySettings.hand_reach)
    click.echo("\n".join([*coverage.summary(), *missed, f"Wrote {picture}."]))
