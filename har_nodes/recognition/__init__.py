"""Methods, the model file, decisions over time and evaluation."""
