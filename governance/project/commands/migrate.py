import click

from governance.project.database import database


@click.command()
def command() -> None:
    """Bring the database up to this release."""
    with database():
        from governance.accounts.setup import setup_link

        click.echo("The database is up to date.")
        if link := setup_link():
            click.echo(
                f"\nOnce `web` is running, create the first owner here (the link works once):\n  {link}"
            )
