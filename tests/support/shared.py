"""Public data that is kept beside the checkout, not in it."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def shared(name):
    if not (DATA / name).exists():
        pytest.skip(f"The public data set {name} is not beside this checkout.")
    return DATA / name


def shared_lines(name):
    return [json.loads(line) for line in shared(name).read_text().splitlines()]
