import click

from governance.project.database import prepare_role


@click.command()
def command() -> None:
    """Wake the workers for periodic work. Running two is safe."""
    prepare_role("scheduler")
    from governance.project.celery import app

    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])
