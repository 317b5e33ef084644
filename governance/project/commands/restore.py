from pathlib import Path

import click

from governance.project.database import database
from governance.runtime import keyring


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Bring a backup into an empty installation."""
    had_keys = keyring.path().exists()
    with database(migrate=False):
        from governance.ledger.actors import COMMAND_LINE
        from governance.project.operating import backups, restoring

        with backups.opened(file) as backup:
            restored = restoring.restore(backup, keep_present_keys=had_keys, actor=COMMAND_LINE)
    click.echo(f"Restored the backup of {backup.manifest.taken_at}. Its keys are in {keyring.path()}")
    counts = {
        "Workspaces": restored.workspaces,
        "Actions still waiting, each with a warning that it may have been decided since": restored.waiting,
        "Unfinished actions that may have run since, to settle under Settings, Status": restored.stranded,
        "Sequences paused, because their next steps may have been sent since": restored.paused_sequences,
    }
    for label, count in counts.items():
        if count:
            click.echo(f"  {label}: {count:,}")
    click.echo("Make again any change since then: revoked keys, removed people, suppressions and erasures.")
