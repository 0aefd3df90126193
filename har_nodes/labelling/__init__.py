"""The page behind `har label`, and its local server."""
