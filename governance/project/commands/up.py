import click

from governance.project.database import database
from governance.project.stack import stack
from governance.runtime import home


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
def command(port: int, host: str) -> None:
    """Run everything, in the foreground."""
    with stack(host, port) as running:
        with database():
            from django.conf import settings

            from governance.accounts.setup import setup_link

            link = setup_link()
        running.start_roles()
        running.wait_until_ready()
        click.echo(
            f"Handrail is ready at {settings.HANDRAIL_URL}\nIts data, keys and logs are in {home.home()}"
        )
        if link:
            click.echo(f"\nCreate the first owner here (the link works once):\n  {link}")
        running.keep_running()
