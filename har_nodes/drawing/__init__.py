"""One description of what to draw, and its rendering as images."""
