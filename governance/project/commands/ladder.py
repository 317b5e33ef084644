import json
from typing import TextIO

import click

from governance.runtime.errors import Invalid, TooLarge
from ladder import simulation
from ladder.statistics import Thresholds

LARGEST = 10 * 1024 * 1024


@click.group()
def command() -> None:
    """Try the statistics by which agents earn and lose autonomy."""


@command.command()
@click.argument("file", type=click.File(encoding="utf-8-sig"))
def simulate(file: TextIO) -> None:
    """Read one 1 (a pass) or 0 (a failure) a line, and print how the track stands after each."""
    try:
        text = file.read(LARGEST + 1)
    except UnicodeDecodeError:
        raise Invalid("The file is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > LARGEST:
        raise TooLarge("The file is larger than the limit of 10 MiB.")
    for step in simulation.simulate(simulation.read(text), Thresholds()):
        click.echo(json.dumps(step))
