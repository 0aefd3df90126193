"""The DSD paper's Table 2, descriptor by classifier on MSR Daily, beside the paper's figures."""

from benchmarks.clip_sets import percent, takes
from benchmarks.harness import table
from har_nodes.recognition.evaluation import evaluate
from har_nodes.recognition.model import Recipe
from har_nodes.skeleton.dsd import PARTS

PAPER = {
    "tree": (70.62, 75.00, 65.93),
    "subspace": (89.37, 91.87, 87.81),
    "bagged-trees": (91.56, 93.75, 92.18),
    "svm": (94.06, 94.06, 95.31),
}


def measure() -> str:
    daily, rows = takes("msr_daily"), []
    for classifier, claims in PAPER.items():
        row = [f"`{classifier}`"]
        for descriptor, claim in zip(PARTS, claims, strict=True):
            recipe = Recipe.of("dsd", classifier=classifier, descriptor=descriptor)
            row.append(
                f"{percent(evaluate(recipe, daily, jobs=1).scores()['accuracy'])} ({claim:.1f})"
            )
        rows.append(row)
    return table(["% (the paper's)", *PARTS], rows)
