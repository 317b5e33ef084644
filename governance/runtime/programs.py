"""Finding Postgres and Redis: the machine's own builds first, otherwise conda-forge's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from governance.runtime import home, locks
from governance.runtime.errors import HandrailError

OLDEST_POSTGRES = 15
FETCHED_POSTGRES = 17


def postgres_bin(major: int | None = None) -> Path:
    """The folder that holds `postgres` and its tools; of version `major` if data already exists."""
    on_path = shutil.which("postgres")
    candidates = [Path(on_path).resolve()] if on_path else []
    candidates += sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"), reverse=True)
    for program in candidates if _use_system() else []:
        found = _major_version(program)
        fits = found == major if major else found >= OLDEST_POSTGRES
        if fits and (program.parent / "initdb").exists() and open_to_others(program.parent):
            return program.parent
    wanted = major or FETCHED_POSTGRES
    return _fetch(f"postgresql-{wanted}", f"postgresql {wanted}.*")


def redis_server() -> Path:
    on_path = shutil.which("redis-server") if _use_system() else None
    return Path(on_path) if on_path else _fetch("redis-server", "redis-server >=7") / "redis-server"


def open_to_others(folder: Path) -> bool:
    """Whether the user that Postgres runs as can reach `folder`."""
    return not home.is_root() or all(part.stat().st_mode & 0o001 for part in (folder, *folder.parents))


def _use_system() -> bool:
    return os.environ.get("HANDRAIL_PROGRAMS") != "fetch"


def _major_version(program: Path) -> int:
    output = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    match = re.search(r"\) (\d+)", output)
    return int(match[1]) if match else 0


def _fetch(name: str, spec: str) -> Path:
    prefix = home.cache() / name
    marker = prefix / "installed"
    if not marker.exists():
        prefix.mkdir(parents=True, exist_ok=True)
        with locks.exclusive(home.cache() / f"{name}.lock"):
            if not marker.exists():
                print(f"Fetching {name} from conda-forge ...", file=sys.stderr)
                # rattler can crash as its interpreter exits, so the marker tells success, not the exit code.
                command = [sys.executable, "-m", "governance.runtime.conda", name, spec, str(prefix)]
                result = subprocess.run(command, capture_output=True, text=True)
                if not marker.exists():
                    cause = (result.stderr.strip().splitlines() or ["no reason given"])[-1]
                    raise HandrailError(
                        f"Could not fetch {name} ({cause}). Install it, or set DATABASE_URL and REDIS_URL."
                    )
    return prefix / "bin"
