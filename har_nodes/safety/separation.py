"""The protective distance of ISO/TS 15066, solved for the robot's speed."""

import math
from dataclasses import dataclass

from har_nodes.core.robot import Motion
from har_nodes.safety.settings import SafetySettings

#: A lower share of top speed is a stop: some robots refuse it, and the rest only creep.
MIN_SCALE = 0.1


@dataclass(frozen=True, slots=True)
class Protection:
    """S = v_h (T_r + T_s) + v_r T_r + S_s + C + Z_d + Z_r, in metres, at rest and at top speed.

    At a share of top speed, the robot's own travel is taken to shrink by that share and its
    stopping time not at all, which holds however it brakes.
    """

    at_rest: float
    at_top_speed: float

    @classmethod
    def of(
        cls,
        motion: Motion,
        settings: SafetySettings,
        age: float,
        hands_age: float,
        caution: bool,
        timeout: float | None = None,
    ) -> "Protection":
        """For a person last measured `age` seconds before the news of it came, and whose hands were
        last measured `hands_age` seconds before that. `timeout` may be less than the setting.
        """
        reaction = age + (timeout or settings.timeout)
        at_rest = (
            settings.human_speed * (reaction + motion.stopping_time)
            + min(settings.hand_reach + settings.human_speed * hands_age, settings.reach)
            + settings.sensor_error
            + motion.position_error
            + settings.caution_margin * caution
        )
        braking = motion.stopping_distance or motion.top_speed * motion.stopping_time
        return cls(at_rest, at_rest + motion.top_speed * reaction + braking)

    @classmethod
    def of_anyone(cls, motion: Motion, settings: SafetySettings) -> "Protection":
        """For someone of whom nothing is known, in a frame that has only just been taken."""
        return cls.of(motion, settings, age=0.0, hands_age=math.inf, caution=False)

    @classmethod
    def braking(
        cls, motion: Motion, settings: SafetySettings, age: float, timeout: float
    ) -> "Protection":
        """For a thing, which neither walks toward the robot nor reaches out."""
        person = cls.of(motion, settings, age, 0.0, False, timeout)
        errors = settings.sensor_error + motion.position_error
        return cls(errors, errors + person.at_top_speed - person.at_rest)

    @property
    def stop_distance(self) -> float:
        return self.at_rest + MIN_SCALE * (self.at_top_speed - self.at_rest)

    def allows(self, separation: float) -> float:
        """The highest share of top speed whose protective distance is within `separation`."""
        if not separation >= self.stop_distance:  # NaN too
            return 0.0
        return min((separation - self.at_rest) / (self.at_top_speed - self.at_rest), 1.0)
