import click


@click.command()
def command() -> None:
    """Wake the workers for periodic work. Running two is safe."""
    from governance.project.celery import app

    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])
