"""Separation, and the decision to stop, slow or run."""
