"""Any JSON value as labelled fields, tables and lists.

The markup is built here and not in a template that includes itself: arguments can hold 100,000 values.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from governance.policy import addresses
from governance.register import money
from governance.register.act_spec import PreviewSpec
from governance.web.text import spelled_out, visible
from inbox.differences import Path
from inbox.previews.shapes import Shape, type_of

MOST_COLUMNS = 5
LONGEST_CELL = 120
OUTSIDE = mark_safe(' <span class="badge warn">Outside your team</span>')


@dataclass(frozen=True)
class Painter:
    arguments: Mapping[str, Any]
    preview: PreviewSpec
    address_fields: Collection[str]
    team_domains: Sequence[str]

    def fields(self, value: Mapping[str, Any], shape: Shape, path: Path = ()) -> SafeString:
        rows = []
        for name, label in shape.labels(value).items():
            part = value[name]
            shown = self.value(part, shape.part(name, part), (*path, name), value)
            rows.append((" wide" if _needs_room(part) else "", text(label), shown))
        pairs = format_html_join("", '<div class="pair{}"><dt>{}</dt><dd>{}</dd></div>', rows)
        return format_html('<dl class="pairs">{}</dl>', pairs)

    def value(self, value: Any, shape: Shape, path: Path, beside: Mapping[str, Any]) -> SafeString:
        if value in ([], {}, None):
            return _aside("none")
        if len(path) == 1 and path[0] in self.address_fields:
            with suppress(addresses.BadAddress):
                return self._addresses(value)
        if isinstance(value, dict):
            return self.fields(value, shape, path)
        if isinstance(value, list):
            return (
                self._table(value, shape, path) if _tabular(value) else self._list(value, shape, path, beside)
            )
        if amount := money.read(self.preview, path, value, beside, self.arguments):
            return format_html('<data class="money" value="{}">{}</data>', str(value), amount)
        if set(money.spellings(path)) & set(self.preview.dates):
            with suppress(ValueError, OverflowError, OSError):
                return _moment(value)
        return text(("Yes" if value else "No") if isinstance(value, bool) else str(value))

    def _list(self, items: list[Any], shape: Shape, path: Path, beside: Mapping[str, Any]) -> SafeString:
        shown = [
            (self.value(item, shape.part(index, item), (*path, index), beside),)
            for index, item in enumerate(items)
        ]
        tag = "ol" if any(isinstance(item, dict | list) for item in items) else "ul"
        return format_html('<{0} class="items">{1}</{0}>', tag, format_html_join("", "<li>{}</li>", shown))

    def _table(self, items: list[dict[str, Any]], shape: Shape, path: Path) -> SafeString:
        columns = shape.part(0, items[0]).labels(name for item in items for name in item)
        align = {
            name: "number" if all(type_of(item.get(name, 0)) == "number" for item in items) else ""
            for name in columns
        }
        rows = []
        for index, item in enumerate(items):
            row = shape.part(index, item)
            shown = {
                name: self.value(part, row.part(name, part), (*path, index, name), item)
                for name, part in item.items()
            }
            cells = (
                (align[name], spelled_out(label), shown.get(name, "")) for name, label in columns.items()
            )
            rows.append((format_html_join("", '<td class="{}" data-label="{}">{}</td>', cells),))
        heads = ((align[name], text(label)) for name, label in columns.items())
        return format_html(
            '<div class="table cards"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>',
            format_html_join("", '<th scope="col" class="{}">{}</th>', heads),
            format_html_join("", "<tr>{}</tr>", rows),
        )

    def _addresses(self, value: Any) -> SafeString:
        lines = []
        for written in value if isinstance(value, list) else [value]:
            found = addresses.in_field([written])
            for address in found:
                lines.append(
                    format_html(
                        '{} <span class="mailbox">{}</span>{}',
                        format_html("<bdi>{}</bdi>", visible(address.name)),
                        visible(address.email),
                        "" if address.inside(self.team_domains) else OUTSIDE,
                    )
                )
            # Comments, groups and encoded names are sent too, though parsing drops them.
            if written != ", ".join(f"{one.name} <{one.email}>" if one.name else one.email for one in found):
                lines.append(format_html('<span class="hint">Written as {}</span>', text(written)))
        return format_html_join("", "<div>{}</div>", ((line,) for line in lines)) or _aside("none")


def text(value: str) -> SafeString:
    if not value.strip(" \t\n"):
        return _aside("only blank space" if value else "empty")
    return format_html('<bdi class="prose">{}</bdi>', visible(value))


def _aside(words: str) -> SafeString:
    """In a style of its own, so that it cannot be taken for a value that says the same."""
    return format_html('<i class="muted">{}</i>', words)


def _needs_room(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict | list) for item in value)
    return bool(value) and (isinstance(value, dict) or len(str(value)) > LONGEST_CELL)


def _tabular(items: list[Any]) -> bool:
    return (
        all(isinstance(item, dict) and item for item in items)
        and len({name for item in items for name in item}) <= MOST_COLUMNS
        and not any(_needs_room(part) for item in items for part in item.values())
    )


def _moment(value: Any) -> SafeString:
    """A date in words. A time is in the reader's zone, with what was written beside it."""
    if isinstance(value, str) and len(value) == len("2000-01-01") and value[5].isdigit():
        day = date.fromisoformat(value)
        return format_html('<time datetime="{}">{}</time>', value, dateformat.format(day, "D j F Y"))
    moment = (
        datetime.fromtimestamp(value, UTC)
        if type_of(value) == "number"
        else datetime.fromisoformat(str(value))
    )
    if timezone.is_aware(moment):
        worded = dateformat.format(timezone.localtime(moment), "D j F Y, H:i e")
    else:
        worded = dateformat.format(moment, "D j F Y, H:i")
    return format_html('{} <span class="hint">{}</span>', worded, visible(str(value)))
