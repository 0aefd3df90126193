"""The DSD paper's method on a sliding window, on UTKinect's continuous recordings."""

from benchmarks.clip_sets import takes
from benchmarks.harness import table
from har_nodes.recognition.evaluation import evaluate
from har_nodes.recognition.model import Recipe


def measure() -> str:
    scores = evaluate(Recipe.of("dsd"), takes("utkinect"), "halves", stream=True, jobs=1).scores()
    figures = [f"{scores[name]:.2f}" for name in ("frame_accuracy", "event_f1", "onset_delay")]
    return table(["frame accuracy", "event F1", "onset delay, s"], [figures])
