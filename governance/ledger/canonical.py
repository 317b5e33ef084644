"""Canonical JSON (RFC 8785) and the digests taken over it."""

import hashlib
from typing import Any

import rfc8785


def text(value: Any) -> str:
    return rfc8785.dumps(value).decode()


def digest(content: str, salt: str = "") -> str:
    """SHA-256 of the salt followed by the content. Once a salt is erased, its digests reveal nothing."""
    return hashlib.sha256((salt + content).encode()).hexdigest()
