import click

from governance.project.database import database


@click.command()
def command() -> None:
    """Bring the database up to this release."""
    with database():
        click.echo("The database is up to date.")
