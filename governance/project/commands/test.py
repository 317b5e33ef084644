import subprocess
import sys

import click

from governance.project.throwaway import checkout, throwaway_services


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run the tests on a throwaway Postgres and Redis. Arguments go to pytest."""
    root = checkout()
    with throwaway_services():
        code = subprocess.run([sys.executable, "-m", "pytest", *arguments], cwd=root).returncode
    sys.exit(code)
