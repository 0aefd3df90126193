"""Whether the robot ever moves beside someone, and what caution costs, in random cells."""

import logging
from multiprocessing import Pool

import numpy as np

from benchmarks.harness import table
from har_nodes.core.safety_state import Cause
from support.random_cells import HARMLESS, harmless, hazard
from support.trials import GRACE

FIRST_SEED = 400_000  # the tests, and all development, use lower seeds
HAZARDS, HARMLESS_SCENES = 1000, 200


def _judge_hazard(seed: int) -> tuple[bool, bool, float, float]:
    trial = hazard(seed)
    result = trial.run()
    moved = result.moved_within(), result.moved_within(known_only=False)
    return trial.moving, bool(result.scales.any()), *moved


def _judge_harmless(seed: int) -> tuple[float, float, bool]:
    result = harmless(seed).run()
    held = result.last.cause not in (Cause.NONE, Cause.RESUMING)
    return *result.speeds(), held


def measure() -> str:
    logging.disable(logging.WARNING)  # the sensor faults are meant
    with Pool() as pool:
        hazards = np.array(pool.map(_judge_hazard, range(FIRST_SEED, FIRST_SEED + HAZARDS), 8))
        calm = np.array(pool.map(_judge_harmless, range(FIRST_SEED, FIRST_SEED + HARMLESS_SCENES)))
    print("failing seeds:", FIRST_SEED + np.flatnonzero(hazards[:, 2] > GRACE))
    moving = hazards[:, 0] > 0
    first = [
        [name, len(part), int(part[:, 1].sum()), *(part[:, 2:] > GRACE).sum(axis=0)]
        for name, part in (("arm", hazards[~moving]), ("base", hazards[moving]), ("all", hazards))
    ]
    groups = {name: calm[index::4] for index, name in enumerate(HARMLESS)} | {"all": calm}
    second = [
        [
            name,
            len(part),
            f"{part[:, 0].sum() / part[:, 1].sum():.1%}",
            f"{1 - part[:, 2].mean():.1%}",
        ]
        for name, part in groups.items()
    ]
    return "\n\n".join(
        [
            table(
                ["hazards", "scenes", "ran at first", "failed", "failed, with no exemption"], first
            ),
            table(["harmless", "scenes", "of the speed that the truth allows", "no reset"], second),
        ]
    )
