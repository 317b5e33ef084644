from pathlib import Path

import click

from governance.project.database import database


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the data and the keys to one file. Handrail can keep running."""
    with database(migrate=False):  # A backup before an upgrade must not be the upgrade.
        from governance.project.operating import backups

        backups.write(file)
    click.echo(f"Wrote {file}. It holds the keys and all content, unencrypted: keep it private.")
