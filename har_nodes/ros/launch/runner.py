"""Runs a pipeline with no launch system: nodes in this process, or in children of it."""

import ctypes
import signal
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module

from har_nodes.core.errors import InputError
from har_nodes.incidents.settings import RECORDER
from har_nodes.pipeline.camera import BRIDGE
from har_nodes.ros.launch.plan import REPLAY, NodeSpec, Pipeline
from har_nodes.ros.runtime.fastdds import receive_images_over_udp
from har_nodes.ros.runtime.host import IMAGE_SENDERS, Host
from har_nodes.ros.runtime.node import HarNode

_PR_SET_PDEATHSIG = 1


def node_class(executable: str) -> type[HarNode]:
    module = import_module(f"har_nodes.ros.nodes.{executable}")
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return next(each for each in classes if getattr(each, "NAME", None) == executable)


def _start(spec: NodeSpec, arguments: list[str]) -> subprocess.Popen[bytes]:
    code = f"from har_nodes.ros.nodes.{spec.executable} import main; main()"
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments, *spec.ros_arguments()],
        # However this process dies, a supervisor is told, and stops the robot as it ends.
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
    )


def _watch(child: subprocess.Popen[bytes], name: str, host: Host) -> None:
    code = child.wait()
    if host.finished.is_set():
        return
    if name == RECORDER:  # the cell is as safe without it
        host.nodes[0].get_logger().error(f"{name} ended with code {code}; nothing is recorded")
    else:
        host.finish(InputError(f"{name} ended with code {code}") if code else None)


@contextmanager
def hosted(
    pipeline: Pipeline, nodes: list[NodeSpec], apart: Collection[str], quiet: bool = False
) -> Iterator[Host]:
    """A host with the pipeline's nodes, ready to `run`. Those `apart` get a process each."""
    level = ["--log-level", "fatal"] if quiet else []
    arguments = pipeline.ros_arguments() + level
    children = {
        spec.name: _start(spec, pipeline.ros_arguments(spec.camera) + level)
        for spec in nodes
        if spec.executable in apart
    }
    try:
        here = [spec for spec in nodes if spec.executable not in apart]
        sends_images = any(spec.executable in IMAGE_SENDERS for spec in here)
        is_live = all(spec.executable != REPLAY for spec in nodes)
        if is_live and any(spec.executable == BRIDGE for spec in here):
            receive_images_over_udp()
        host = Host(["har", *arguments], sends_images, watched=is_live)
        for spec in here:
            own = pipeline.ros_arguments(spec.camera) if spec.camera else None
            host.add(node_class(spec.executable), spec.parameters, cli_args=own)
        for name, child in children.items():
            threading.Thread(target=_watch, args=(child, name, host), daemon=True).start()
        yield host
    finally:
        for child in reversed(children.values()):
            child.terminate()
        for child in children.values():
            try:
                child.wait(10)
            except subprocess.TimeoutExpired:
                child.kill()
