"""`har run`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import har_nodes.ros  # noqa: F401  It limits NumPy's threads, so it comes before NumPy.
from har_nodes.cli.options import PATH, options_from, overwrite_option
from har_nodes.cli.timeline import TimelinePrinter, label_rows
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, ActivityFrame
from har_nodes.core.outputs import check_outputs
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.incidents.settings import RECORDER
from har_nodes.pipeline.camera import CLASSIFIER
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.recordings.decision_files import decision_rows
from har_nodes.ros.launch.plan import (
    REPLAY,
    SUPERVISOR,
    NodeSpec,
    Pipeline,
    Playback,
    live,
    replayed,
)
from har_nodes.ros.runtime.isolation import PrivateDomain


@click.command()
@click.option("--replay", metavar="RECORDING", help="Play this, apart from any robot, then end.")
@click.option("--csv", type=PATH, help="Write every label to this file.")
@click.option("--decisions", type=PATH, help="Write every decision of the supervisor to this file.")
@overwrite_option
@options_from(Pipeline)
@options_from(Playback)
@click.option(
    "--domain",
    type=click.IntRange(0, 232),
    help="The replay's ROS domain, for your own nodes to join. [default: a free one]",
)
@click.option(
    "--wait-for", metavar="NODE", multiple=True, help="Start the replay once this node listens."
)
@options_from(BagTopics)
def command(
    replay: str | None,
    csv: Path | None,
    decisions: Path | None,
    overwrite: bool,
    domain: int | None,
    wait_for: tuple[str, ...],
    **options: Any,
) -> None:
    """Run the ROS nodes in one process, and print each change of activity.

    The safety supervisor gets a process of its own, so that it can stop the robot when this one
    fails, and so does the incident recorder.

    A replay stays on loopback, in a domain of its own, with no robot adapters.
    In lock-step, it gives the labels of `har recognize` and the decisions of `har supervise`.

    \b
      har run --camera realsense --robot-file arm.yaml
      har run --replay shift.mcap --rate 0 --csv results.csv
    """
    pipeline, playback = Pipeline.among(options), Playback.among(options)
    files = pipeline.model, pipeline.danger_file, pipeline.robot_file, pipeline.params_file
    check_outputs([csv, decisions], [replay, *files], overwrite)
    if not replay:
        return show(pipeline, live(pipeline), {SUPERVISOR, RECORDER}, "live", csv, decisions)
    if domain is None and not (pipeline.robot_file or decisions):  # nobody could hear it
        pipeline = replace(pipeline, supervisor=False)
    nodes = replayed(pipeline, Path(replay), playback, BagTopics.among(options))
    nodes[0].parameters["wait_for"] += wait_for
    for node in nodes:
        if node.executable == SUPERVISOR:  # it moves no robot, so it may share the replay's process
            node.parameters["lock_step"] = playback.lock_step
    with PrivateDomain(domain) as private:
        os.environ.update(private.environment)
        apart = set() if playback.lock_step else {SUPERVISOR}
        return show(pipeline, nodes, apart, replay, csv, decisions)


def show(
    pipeline: Pipeline,
    nodes: list[NodeSpec],
    apart: set[str],
    name: str,
    csv: Path | None = None,
    decisions: Path | None = None,
    quiet: bool = False,
) -> None:
    """Run `nodes` to their end or Ctrl-C, printing what they find."""
    from har_nodes.ros.launch.runner import hosted
    from har_nodes.ros.nodes.monitor import Monitor

    with (
        label_rows(csv) as write_label,
        decision_rows(decisions) as write_decision,
        hosted(pipeline, nodes, apart, quiet) as host,
    ):
        timeline = TimelinePrinter(name, write_label)
        player = next((node for node in host.nodes if node.NAME == REPLAY), None)
        # A replay's supervisor in a process of its own decides by the wall clock.
        by_stamps = not (player and SUPERVISOR in apart)
        origin, labelled = None, False

        def seconds(stamp: int) -> float:
            nonlocal origin
            if origin is None:
                origin = player.origin if player else stamp
            return (stamp - origin) / SECOND

        def add_labels(camera: str, frame: ActivityFrame) -> None:
            nonlocal labelled
            labelled = True
            timeline.add(seconds(frame.stamp), frame.activities, camera)

        def add_decision(frame: SafetyFrame) -> None:
            time = seconds(frame.stamp) if by_stamps else timeline.time
            write_decision(time, frame)
            if by_stamps or labelled:
                timeline.add_safety(time, frame)

        cameras = [node.camera for node in nodes if node.executable == CLASSIFIER]
        on_safety = add_decision if pipeline.robot_file or decisions else None
        host.add(Monitor, cameras=cameras, on_activities=add_labels, on_safety=on_safety)
        host.run()
        if player and player.origin is not None and not labelled:
            problems = [text for node in host.nodes for text in node.health.errors]
            raise InputError(
                f"{name}: no frame could be used: {next(iter(problems), 'see the log')}"
            )
