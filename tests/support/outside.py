"""A Postgres and a Redis that Handrail did not start: over TCP on loopback, each behind a password."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from governance.runtime import programs
from tests.support.receivers import free_port

PASSWORD = "sample-service-password"


@contextmanager
def outside_services():
    """Yields the environment that points at them. The database's owner is not a superuser."""
    user = "nobody" if os.geteuid() == 0 else None
    postgres_port, redis_port = free_port(), free_port()
    with tempfile.TemporaryDirectory(prefix="handrail-outside-", dir="/tmp") as name:
        folder, tools = Path(name), programs.postgres_bin()
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            subprocess.run([tools / tool, *arguments], user=user, cwd=folder, check=True, capture_output=True)

        run(
            "initdb",
            "data",
            "-Uadmin",
            "-EUTF8",
            "--no-sync",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
        )
        run("pg_ctl", "start", "-Ddata", "-llog", "-o", f"-h 127.0.0.1 -p {postgres_port} -k {folder}")
        options = ["--bind", "127.0.0.1", "--port", str(redis_port), "--requirepass", PASSWORD, "--save", ""]
        redis = subprocess.Popen([programs.redis_server(), *options], cwd=folder, stdout=subprocess.DEVNULL)
        try:
            made = [f"-cCREATE USER gate PASSWORD '{PASSWORD}'", "-cCREATE DATABASE gate OWNER gate"]
            run("psql", f"-h{folder}", f"-p{postgres_port}", "-Uadmin", "-dpostgres", *made)
            yield {
                "DATABASE_URL": f"postgres://gate:{PASSWORD}@127.0.0.1:{postgres_port}/gate",
                "REDIS_URL": f"redis://:{PASSWORD}@127.0.0.1:{redis_port}/0",
            }
        finally:
            redis.kill()
            redis.wait()
            run("pg_ctl", "stop", "-Ddata", "--mode=immediate")
