"""The stop and slow distances that the example robot files lead to."""

from math import inf

from benchmarks.harness import table
from har_nodes.core.files import resource
from har_nodes.core.robot import read_robot
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings

AGE = 0.05  # seconds from the camera to the supervisor


def measure() -> str:
    rows = []
    for name in ("arm.yaml", "mobile_base.yaml"):
        motion = read_robot(resource(f"config/robots/{name}")).motion
        for hands, hands_age in (("measured", 0.0), ("not measured", inf)):
            both = [Protection.of(motion, SafetySettings(), AGE, hands_age, c) for c in (0, 1)]
            metres = [
                f"{m:.2f} m" for each in both for m in (each.stop_distance, each.at_top_speed)
            ]
            rows.append((f"`{name}`", hands, *metres))
    header = ("robot", "hands", "stops within", "slows within")
    return table((*header, "with `caution`: stops", "slows"), rows)
