"""Where the private services listen. A socket's path ends at 107 bytes, so it cannot be in the state folder."""

import hashlib
import os
from pathlib import Path

from governance.runtime import home
from governance.runtime.errors import HandrailError


def installation_id() -> str:
    return hashlib.sha256(bytes(home.home())).hexdigest()[:16]


def folder(service: str) -> Path:
    return Path(f"/tmp/handrail-{os.geteuid()}-{installation_id()}-{service}")


def claim(service: str, owner: int) -> Path:
    """Make the service's socket folder, refusing one that somebody else planted."""
    path = folder(service)
    try:
        path.mkdir(mode=0o700)
        os.chown(path, owner, -1)
    except FileExistsError:
        found = path.lstat()
        if found.st_uid != owner or found.st_mode & 0o077:
            raise HandrailError(f"{path} is not private to Handrail. Remove it and start again.") from None
    return path
