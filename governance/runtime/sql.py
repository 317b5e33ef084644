"""Ready-made statements for the few queries that every action makes. Everything else uses the ORM."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import count, islice
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model
from django.db.models.base import ModelState
from psycopg import RawCursor
from psycopg.types.json import Jsonb

Row = TypeVar("Row", bound=Model)


class Condition(NamedTuple):
    """A query for one boolean, with the values of its placeholders."""

    query: str
    values: Sequence[Any] = ()


ALWAYS = Condition("SELECT true")


def fetch_row(statement: str, *values: Any, prepare: bool = True) -> Any:
    """Run a statement with `$1` placeholders. Returns its first row, or None.

    A prepared statement keeps its plan, so prepare only what would be planned the same for a table of any size.
    """
    database = connections[DEFAULT_DB_ALIAS]
    database.validate_no_broken_transaction()
    database.ensure_connection()
    with database.wrap_database_errors:
        return RawCursor(database.connection).execute(statement.encode(), values, prepare=prepare).fetchone()


def get_related(model: type[Row], pk: Any, related: tuple[str, ...]) -> Row:
    """`model.objects.select_related(*related).get(pk=pk)`, without compiling it each time."""
    statement, others = _select(model, related)
    found = fetch_row(statement, pk, prepare=False)
    if found is None:
        raise model.DoesNotExist  # type: ignore[attr-defined]
    values = iter(found)
    row, *rest = (
        _instance(kind, list(islice(values, len(kind._meta.concrete_fields)))) for kind in (model, *others)
    )
    row._state.fields_cache.update(zip(related, rest, strict=True))
    return row  # type: ignore[no-any-return]


def update(row: Model, names: Sequence[str]) -> None:
    """`row.save(update_fields=names)`, likewise."""
    statement, fields = _update(type(row), tuple(names))
    fetch_row(statement, row.pk, *_values(row, fields), prepare=False)


def unsaved(model: type[Row], **values: Any) -> Row:
    """`model(**values)`, at a fraction of its cost."""
    constant, computed, links = _defaults(model)
    row = model.__new__(model)
    row._state = ModelState()
    for name in links & values.keys():
        related = row._state.fields_cache[name] = values.pop(name)
        values[f"{name}_id"] = related and related.pk
    if unknown := values.keys() - constant.keys():
        raise TypeError(f"{model.__name__} has no field {unknown.pop()!r}")
    vars(row).update(constant | {name: make() for name, make in computed if name not in values} | values)
    return row


def insert_together(
    rows: Sequence[Model], *, unless_present: Sequence[Model] = (), only_if: Condition = ALWAYS
) -> bool:
    """Insert rows of several tables in one statement, and say whether it did. Generated keys are not read back."""
    every = [*rows, *unless_present]
    values = [value for row in every for value in _values(row, _insertable(type(row)))]
    statement = _insert(tuple(map(type, every)), len(rows), only_if.query, len(only_if.values))
    if not fetch_row(statement, *only_if.values, *values)[0]:
        return False
    for row in every:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return True


def _values(row: Model, fields: Sequence[Field]) -> list[Any]:
    given = vars(row)
    return [
        Jsonb(given[field.attname]) if type(field) is JSONField else given[field.attname] for field in fields
    ]


def _instance(model: type[Model], values: list[Any]) -> Any:
    if values[0] is None:
        return None
    fields = model._meta.concrete_fields
    decoded = [
        json.loads(value) if type(field) is JSONField else value
        for field, value in zip(fields, values, strict=True)
    ]
    return model.from_db(DEFAULT_DB_ALIAS, [], decoded)


@cache
def _select(model: type[Model], related: tuple[str, ...]) -> tuple[str, list[Any]]:
    query = str(model._default_manager.select_related(*related).query)
    # The ORM joins in the order of the model's fields.
    links = [field for field in model._meta.concrete_fields if field.name in related]
    assert tuple(field.name for field in links) == related
    return f"{query} WHERE {model._meta.db_table}.id = $1", [field.related_model for field in links]


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Field]]:
    fields = [field for field in model._meta.concrete_fields if field.name in names]
    changes = ", ".join(f'"{field.column}" = ${number}' for number, field in enumerate(fields, 2))
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = $1 RETURNING 1", fields


@cache
def _insertable(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if not field.db_returning]


@cache
def _defaults(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Any]], set[str]]:
    fields = model._meta.concrete_fields
    return (
        {field.attname: field.get_default() for field in fields},
        [
            (field.attname, field.default)
            for field in fields
            if field.has_default() and callable(field.default)
        ],
        {field.name for field in fields if field.is_relation},
    )


@cache
def _insert(models: tuple[type[Model], ...], required: int, condition: str, its_values: int) -> str:
    numbers, parts = count(its_values + 1), [f"condition (met) AS MATERIALIZED ({condition})"]
    for index, model in enumerate(models):
        columns = ", ".join(f'"{field.column}"' for field in _insertable(model))
        places = ", ".join(f"${next(numbers)}" for _ in _insertable(model))
        conflict = "" if index < required else " ON CONFLICT DO NOTHING"
        parts.append(
            f"row{index} AS (INSERT INTO {model._meta.db_table} ({columns})"
            f" SELECT {places} FROM condition WHERE met{conflict})"
        )
    return f"WITH {', '.join(parts)} SELECT met FROM condition"
