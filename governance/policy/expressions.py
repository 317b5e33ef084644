"""The conditions of an act's own rules, written in CEL over `args`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import cel

LONGEST = 1_000
# CEL's size() counts characters, but this library's counts bytes and cannot be replaced, so calls are renamed.
SIZE = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\bsize(?=\s*\()""")


class BadExpression(ValueError):
    pass


@lru_cache(maxsize=4096)
def compile_condition(source: str) -> Any:
    if len(source) > LONGEST:
        raise BadExpression(f"a condition may have at most {LONGEST:,} characters")
    try:
        return cel.compile(SIZE.sub(lambda match: match[1] or "length", source))
    except ValueError as error:
        raise BadExpression(f"not valid CEL: {str(error).partition('ERROR: ')[2].splitlines()[0]}") from None


def holds(source: str, arguments: Mapping[str, Any]) -> bool:
    program = compile_condition(source)
    try:
        result = program.execute(cel.Context({"args": arguments}, {"length": len}))
    except KeyError as error:
        raise BadExpression(f"the arguments have no {error}") from None
    except Exception:
        raise BadExpression("it does not apply to values of these types") from None
    if not isinstance(result, bool):
        raise BadExpression("it gave neither true nor false")
    return result
