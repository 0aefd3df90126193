"""The three silhouette methods on UTD-MHAD's depth and RGB-D bags, leaving one subject out."""

from functools import partial

from benchmarks.harness import data, table
from har_nodes import offline
from har_nodes.recognition.evaluation import evaluate, scores
from har_nodes.recognition.method import SILHOUETTES
from har_nodes.recognition.model import Recipe
from har_nodes.recordings.datasets import load_takes


def measure() -> str:
    rows = []
    for name in ("utd_depth", "utd_rgbd"):
        takes = load_takes([data() / name], partial(offline.read_frames, input=SILHOUETTES))
        for method in ("pooled", "som", "r-transform"):
            recipe = Recipe.of(method, SILHOUETTES)
            verdicts = evaluate(recipe, takes, "loso").verdicts
            even = [verdict for verdict in verdicts if int(verdict.subject) % 2 == 0]
            stream = evaluate(recipe, takes, "halves", stream=True).scores()
            rows.append(
                [
                    f"`{name}`",
                    f"`{method}`",
                    *(f"{scores.accuracy(each):.1%}" for each in (verdicts, even)),
                    *(f"{stream[key]:.2f}" for key in ("frame_accuracy", "event_f1")),
                ]
            )
    clips = ["clips, all subjects", "clips, even subjects"]
    return table(["data set", "method", *clips, "stream: frame accuracy", "stream: event F1"], rows)
