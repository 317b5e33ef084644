"""The conditions of an act's own rules, written in CEL over `args`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import cel

LONGEST = 1_000


class BadExpression(ValueError):
    pass


@lru_cache(maxsize=4096)
def compile_condition(source: str) -> Any:
    if len(source) > LONGEST:
        raise BadExpression(f"a condition may have at most {LONGEST:,} characters")
    try:
        return cel.compile(source)
    except ValueError as error:
        raise BadExpression(f"not valid CEL: {str(error).partition('ERROR: ')[2].splitlines()[0]}") from None


def holds(source: str, arguments: Mapping[str, Any]) -> bool:
    program = compile_condition(source)
    try:
        result = program.execute({"args": arguments})
    except KeyError as error:
        raise BadExpression(f"the arguments have no {error}") from None
    except Exception:
        raise BadExpression("it does not apply to values of these types") from None
    if not isinstance(result, bool):
        raise BadExpression("it gave neither true nor false")
    return result
