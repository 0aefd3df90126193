"""Names that people type."""

import unicodedata


def clean_name(text: str) -> str:
    """A label or subject as it is compared and stored: `Walk ` is `walk`."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
