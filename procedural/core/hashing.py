"""Hashes of content, for cache keys and seeds."""

import hashlib
import json


def digest(content: object) -> str:
    """A hash of JSON-like data that is the same in every process."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
