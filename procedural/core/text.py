"""Comparing wordings, whatever their language."""

import unicodedata


def normal_form(text: str) -> str:
    """A wording without the letter case, spacing and full stop that do not change its meaning."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".")
