"""Installs one program from conda-forge. Runs in a process of its own: `conda NAME SPEC PREFIX`.

Without a prefix it writes this platform's lock file instead, which later installs follow by hash.
"""

import asyncio
import json
import sys
from pathlib import Path

import rattler

LOCKS = Path(__file__).parent / "conda_locks"


def _lock_file(name: str) -> Path:
    return LOCKS / f"{name}.{rattler.Subdir.current()}.json"


async def _solve(spec: str) -> list[rattler.RepoDataRecord]:
    return await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())


def _locked(name: str) -> list[rattler.RepoDataRecord]:
    channel = rattler.Channel("conda-forge").base_url
    return [
        rattler.RepoDataRecord(
            rattler.PackageRecord(
                name=row["name"],
                version=row["version"],
                build=rattler.BuildString(row["build"]),
                build_number=row["build_number"],
                subdir=row["subdir"],
                sha256=bytes.fromhex(row["sha256"]),
            ),
            file_name=row["file"],
            url=f"{channel}{row['subdir']}/{row['file']}",
            channel=channel,
        )
        for row in json.loads(_lock_file(name).read_text())
    ]


async def lock(name: str, spec: str) -> None:
    rows = [
        {
            "name": record.name.normalized,
            "version": str(record.version),
            "build": str(record.build),
            "build_number": record.build_number,
            "subdir": str(record.subdir),
            "file": record.file_name,
            "sha256": (record.sha256 or b"").hex(),
        }
        for record in await _solve(spec)
    ]
    _lock_file(name).write_text("[\n" + ",\n".join(sorted(json.dumps(row) for row in rows)) + "\n]\n")


async def install(name: str, spec: str, prefix: Path) -> None:
    records = _locked(name) if _lock_file(name).exists() else await _solve(spec)
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)
    (prefix / "installed").touch()


if __name__ == "__main__":
    name, spec, *prefix = sys.argv[1:]
    asyncio.run(install(name, spec, Path(prefix[0])) if prefix else lock(name, spec))
