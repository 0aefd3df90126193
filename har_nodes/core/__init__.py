"""What every layer shares: frames, settings, limits, errors and files."""
