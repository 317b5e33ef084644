"""Canonical JSON (RFC 8785) and the digests taken over it."""

import hashlib
import json
from typing import Any

import rfc8785

_encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def text(value: Any) -> str:
    return _encode(value) if _ordinary(value) else rfc8785.dumps(value).decode()


def _ordinary(value: Any) -> bool:
    """Whether the standard library, which is many times faster, would write it just as the RFC does."""
    if isinstance(value, str) or value is None:
        return True
    if isinstance(value, dict):
        return all(type(key) is str and key.isascii() and _ordinary(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(_ordinary, value))
    if isinstance(value, float):
        return 1e-4 <= abs(value) < 1e15 and not value.is_integer()
    return isinstance(value, int) and abs(value) < 2**53


def digest(content: str, salt: str = "") -> str:
    """SHA-256 of the salt followed by the content. Once a salt is erased, its digests reveal nothing."""
    return hashlib.sha256((salt + content).encode()).hexdigest()
