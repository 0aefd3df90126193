import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from har_nodes.core.files import cache_dir

for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# The tests start hundreds of processes, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's background job ignores Ctrl-C, and so would every process that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


# `make test` runs tests side by side. Live tests mostly wait, but must not be kept waiting. So they
# go first, in two lanes of one worker each, and all others get only the processor time left over.
LANES = ["cell", "live"]
#: These take a minute or more each. Begun last, they would leave the other cores idle.
LONG_FILES = {"test_scenes.py", "test_installs.py"}


def lane_of(item):
    return next((name for name in LANES if item.get_closest_marker(name)), None)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return len(LANES) + min(os.cpu_count() or 1, 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if {"ros", "browser"} & set(item.fixturenames) or item.get_closest_marker("cell"):
            item.add_marker(pytest.mark.live)
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: item.path.name not in LONG_FILES)
        items.sort(key=lambda item: [*LANES, None].index(lane_of(item)))
        for item in items:  # a file's tests stay together, since they share fixtures
            item.add_marker(pytest.mark.xdist_group(lane_of(item) or item.nodeid.split("::")[0]))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Only root could raise the priority again, but no live test follows one that is not."""
    if hasattr(item.config, "workerinput") and not lane_of(item) and sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests borrow the user's pose model, and leave nothing in the user's cache."""
    models = list(cache_dir().glob("*.tflite"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    cache_dir().mkdir()
    for model in models:
        (cache_dir() / model.name).symlink_to(model)


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings."""
    if not os.environ.get("HAR_DATA"):
        pytest.skip("HAR_DATA is not set")
    return Path(os.environ["HAR_DATA"])


@pytest.fixture
def ros():
    """A private ROS graph; see support/ros.py."""
    pytest.importorskip("rclpy")
    from support.ros import Graph

    graph = Graph()
    yield graph
    graph.close()


@pytest.fixture(scope="session")
def har():
    """Runs the `har` command. It must succeed or, with `fails=True`, fail without a traceback."""

    def run(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "har_nodes", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
