import click

from governance.project.database import prepare_role


@click.command()
@click.option("--threads", type=click.IntRange(1, 16), default=16, show_default=True)
def command(threads: int) -> None:
    """Perform actions and background work."""
    prepare_role("worker")
    from governance.project.celery import app

    # Publishers give up on a silent broker at once, but a worker's reads block by design.
    app.conf.broker_transport_options |= {"socket_timeout": 10}
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", "--pool=threads", f"--concurrency={threads}", *quiet])
