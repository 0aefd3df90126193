"""Every figure in the docs comes from a module here. See `python -m benchmarks --help`."""
