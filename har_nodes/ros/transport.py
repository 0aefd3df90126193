"""Fast DDS's shared memory: more of it for images, and none of it for a stop.

Both take effect when ROS starts, and leave a user's own profile or choice of transports alone.
"""

import os
from importlib.metadata import version

from rclpy.utilities import get_rmw_implementation_identifier

from har_nodes.core.files import resource

_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def enlarge_shared_memory() -> None:
    """Make room for whole images. It costs 16 MB, and only the sender's counts."""
    if not any(name in os.environ for name in _PROFILES):
        os.environ[_profile_variable()] = str(resource("config/fastdds.xml"))


def avoid_shared_memory() -> None:
    """Send by UDP alone.

    Shared memory checks the health of a process that has just started, died or frozen, and every
    publisher waits meanwhile: a third of a second, or a whole one. A stop cannot wait.
    """
    environment = os.environ
    ours = ("", str(resource("config/fastdds.xml")))
    theirs = any(environment.get(name, "") not in ours for name in _PROFILES)
    if theirs or "fastrtps" not in get_rmw_implementation_identifier():
        return
    for name in _PROFILES:
        environment.pop(name, None)
    environment.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    # For this range ROS adds shared memory itself, so a profile has to stand in for it.
    local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if (
        local
        and not environment.get("ROS_STATIC_PEERS")
        and not environment.get("ROS_LOCALHOST_ONLY")
    ):
        environment[_profile_variable()] = str(resource("config/fastdds_loopback.xml"))
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"


def _profile_variable() -> str:
    """The name by which this distribution's Fast DDS is given a profile; it changed in Kilted."""
    return _PROFILES[int(version("rclpy").split(".")[0]) >= 9]
