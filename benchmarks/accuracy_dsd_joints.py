"""The DSD paper's six joint sets on MSR Daily."""

from benchmarks.clip_sets import percent, takes
from benchmarks.harness import table
from har_nodes.recognition.evaluation import evaluate
from har_nodes.recognition.model import Recipe
from har_nodes.skeleton.joint_sets import JOINT_SETS

PAPER = {"3": "90.3", "all": "95.3"}  # its text gives no others


def measure() -> str:
    daily = takes("msr_daily")
    runs = [evaluate(Recipe.of("dsd", joints=name), daily, jobs=1) for name in JOINT_SETS]
    return table(
        ["joints", *JOINT_SETS],
        [
            ["values a frame", *(run.recipe.settings.frame_width for run in runs)],
            ["measured, %", *(percent(run.scores()["accuracy"]) for run in runs)],
            ["the paper, %", *(PAPER.get(name, "") for name in JOINT_SETS)],
        ],
    )
