"""Scoring a method on people that it was not trained on."""

from har_nodes.recognition.evaluation.folds import PROTOCOLS, Evaluation, evaluate

__all__ = ["PROTOCOLS", "Evaluation", "evaluate"]
