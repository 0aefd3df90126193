"""The five public skeleton data sets that clip scores are measured on."""

from benchmarks.harness import data, table
from har_nodes.core.takes import Take
from har_nodes.recognition.evaluation import evaluate
from har_nodes.recognition.model import Recipe
from har_nodes.recordings.datasets import load_takes

SETS = {
    "msr_daily": "MSR Daily",
    "utkinect": "UTKinect",
    "tst_fall": "TST Fall",
    "msr_action3d": "MSR Action3D",
    "utd_mhad": "UTD-MHAD",
}


def takes(name: str) -> list[Take]:
    return load_takes([data() / name])


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def early_table(recipe: Recipe) -> str:
    """`loso` accuracy after the first part of each clip, and calibration on all of it."""
    shares, rows = (0.25, 0.4, 1), []
    for name, title in SETS.items():
        scores = evaluate(recipe, takes(name), early=shares, jobs=1).scores()
        early = map(percent, scores["early"].values())
        rows.append([title, *early, f"{scores['calibration_error']:.3f}"])
    return table(["% right", *(f"after {x:.0%}" for x in shares), "calibration error"], rows)
