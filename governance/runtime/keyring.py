"""The installation's secret keys. They live in a file, never in the database."""

import base64
import json
import os
import secrets
from functools import lru_cache
from pathlib import Path
from typing import Literal

from cryptography.fernet import Fernet, MultiFernet
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from governance.runtime import home, locks

Purpose = Literal["session", "encryption", "approval", "ledger"]
PURPOSES: tuple[Purpose, ...] = ("session", "encryption", "approval", "ledger")


def path() -> Path:
    chosen = os.environ.get("HANDRAIL_KEYS")
    return Path(chosen) if chosen else home.home() / "keys.json"


def generate() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def write(keys: dict[str, list[str]]) -> None:
    draft = path().with_suffix(".new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(keys, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path())


def read() -> dict[str, list[str]]:
    """Every key by purpose, newest first. The file is made on first use, and reread when it changes."""
    file = path()
    if not file.exists():
        with locks.exclusive(file.with_suffix(".lock")):
            if not file.exists():
                write({purpose: [generate()] for purpose in PURPOSES})
    return _parse(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _parse(file: Path, _modified: int) -> dict[str, list[str]]:
    return dict(json.loads(file.read_text()))


def signing_keys(purpose: Purpose) -> list[Ed25519PrivateKey]:
    """The first signs; the rest are retired, and only verify."""
    return [_signing_key(seed) for seed in read()[purpose]]


@lru_cache
def _signing_key(seed: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(base64.urlsafe_b64decode(seed))


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in read()["encryption"]])


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(token: str) -> str:
    return _cipher().decrypt(token.encode()).decode()
