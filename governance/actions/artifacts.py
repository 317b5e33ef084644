"""Artifact pointers: what an approval is about, as `kind:id` or a URL."""

import re

from django.db import models

from governance.runtime.errors import Invalid

# Both patterns are also database constraints, so they keep to what Python and Postgres read alike.
SHAPE = r"^[a-z][a-z0-9_.+-]*:\S(.*\S)?$"
_FILLER = r"[\s./?*_#<>()\[\]-]*"
PLACEHOLDER = (
    rf"^[^:]*:{_FILLER}(tbd|tba|tbc|todo|to do|various|n/a|n\.a|na|none|null|nil|unknown|misc|other|several"
    rf"|multiple|placeholder|pending|later|xxx+)?{_FILLER}$"
)


def check(pointer: str) -> None:
    # Ignoring case, Python counts a few letters such as the dotless i among a to z, and Postgres does not.
    shaped = re.fullmatch(SHAPE, pointer, re.IGNORECASE) and pointer.partition(":")[0].isascii()
    if not shaped or re.fullmatch(PLACEHOLDER, pointer, re.IGNORECASE):
        raise Invalid.field(
            "artifact", "must point at a real thing, as `kind:id` or a URL, and not be a placeholder"
        )


def constraint(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        name=name, condition=models.Q(artifact__iregex=SHAPE) & ~models.Q(artifact__iregex=PLACEHOLDER)
    )
