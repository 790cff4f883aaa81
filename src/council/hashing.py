"""Stable digests, for keys, ids and seeds."""

import hashlib
import json


def digest(*parts: object) -> str:
    """32 hex digits that depend on the parts' JSON form, key order included."""
    encoded = json.dumps(parts, separators=(",", ":"), default=str).encode()
    return hashlib.blake2b(encoded, digest_size=16).hexdigest()
