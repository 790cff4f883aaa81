"""Stable digests, for keys, ids and seeds."""

import hashlib
import json

_encode = json.JSONEncoder(separators=(",", ":"), default=str).encode


def digest(*parts: object) -> str:
    """32 hex digits that depend on the parts' JSON form, key order included."""
    return digest_of_text(_encode(parts))


def digest_of_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
