"""Prepared statements for the few queries that every proposal makes. Everything else uses the ORM."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model
from psycopg import RawCursor
from psycopg.types.json import Jsonb


def fetch_row(statement: str, *values: Any) -> Any:
    """Run a statement with `$1` placeholders, planned once per connection. Returns its first row, or None."""
    database = connections[DEFAULT_DB_ALIAS]
    database.validate_no_broken_transaction()
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = RawCursor(database.connection).execute(statement.encode(), values, prepare=True)
        return cursor.fetchone()


def insert_together(rows: Sequence[Model], *, unless_present: Sequence[Model] = ()) -> None:
    """Insert rows of several tables in one round trip. Keys that the database generates are not read back."""
    every = [*rows, *unless_present]
    values = [
        Jsonb(row.__dict__[name]) if is_json else row.__dict__[name]
        for row in every
        for name, is_json in _attributes(type(row))
    ]
    fetch_row(_insert(tuple(type(row) for row in every), len(rows)), *values)
    for row in every:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if not field.db_returning]


@cache
def _attributes(model: type[Model]) -> list[tuple[str, bool]]:
    return [(field.attname, isinstance(field, JSONField)) for field in _fields(model)]


@cache
def _insert(models: tuple[type[Model], ...], required: int) -> str:
    numbers, parts = count(1), []
    for index, model in enumerate(models):
        columns = ", ".join(f'"{field.column}"' for field in _fields(model))
        places = ", ".join(f"${next(numbers)}" for _ in _fields(model))
        conflict = "" if index < required else " ON CONFLICT DO NOTHING"
        parts.append(
            f"row{index} AS (INSERT INTO {model._meta.db_table} ({columns}) VALUES ({places}){conflict})"
        )
    return f"WITH {', '.join(parts)} SELECT 1"
