import subprocess
import sys

import click

from governance.project.throwaway import checkout, throwaway_services


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one benchmark by name, or all of them, on a throwaway Postgres and Redis."""
    root = checkout()
    modules = sorted((root / "tests" / "bench").glob("[a-z]*.py"))
    names = [module.stem for module in modules if "\ndef main(" in module.read_text()]
    if arguments and arguments[0] not in names:
        raise click.UsageError(f"The benchmarks are: {', '.join(names)}.")
    failed = False
    for run in [arguments] if arguments else [(name,) for name in names]:
        click.echo(f"\n== {run[0]}")
        with throwaway_services():
            failed |= subprocess.run([sys.executable, "-m", "tests.bench", *run], cwd=root).returncode != 0
    sys.exit(failed)
