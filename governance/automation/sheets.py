"""Lists of people, as spreadsheets save them. Every row with anything in it is either read or reported."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from governance.policy import addresses
from governance.runtime.errors import Invalid, TooLarge

LARGEST = 5 * 1024 * 1024
MOST_ROWS = 20_000
LONGEST_CELL = 1_000
HEADER_WITHIN = 50
DELIMITERS = ",;\t|"
EMAIL = {"email": "email", "emailaddress": "email", "mail": "email", "workemail": "email"}

Cells = list[str]


@dataclass(frozen=True)
class Row:
    number: int
    address: addresses.Address
    values: dict[str, str]


@dataclass
class Sheet:
    rows: list[Row] = field(default_factory=list)
    problems: dict[int, str] = field(default_factory=dict)
    """By row number, as a spreadsheet counts them."""
    unread_columns: list[str] = field(default_factory=list)


def read(content: bytes, columns: Mapping[str, str]) -> Sheet:
    """`columns` maps a heading, in lower-case letters alone, to the name of its values."""
    if len(content) > LARGEST:
        raise TooLarge("The file is larger than the limit of 5 MiB. Split it, and import each part.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("The file is not UTF-8 text. Save it from your spreadsheet as “CSV UTF-8”.") from None
    if "\x00" in text:
        raise Invalid("The file holds NUL characters. Save it from your spreadsheet as “CSV UTF-8”.")
    delimiter, header_row, headings = _header(text)
    names = [{**columns, **EMAIL}.get(_plain(heading)) for heading in headings]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise Invalid(f"Row {header_row} has more than one {twice[0]} column. Keep one of them.")

    records = list(
        islice(((n, cells) for n, cells in _records(text, delimiter) if any(cells)), MOST_ROWS + 2)
    )
    if len(records) > MOST_ROWS + 1:
        raise TooLarge(
            f"The file has more than the limit of {MOST_ROWS:,} rows. Split it, and import each part."
        )
    sheet = Sheet(
        unread_columns=[text for text, name in zip(headings, names, strict=True) if text and not name]
    )
    for number, cells in records:
        if number > header_row:
            try:
                sheet.rows.append(_row(number, cells, names))
            except ValueError as error:
                sheet.problems[number] = str(error)
        elif number < header_row and any("@" in cell for cell in cells):
            sheet.problems[number] = "is above the row of headings"
    return sheet


def _header(text: str) -> tuple[str, int, Cells]:
    """The delimiter, and the number and cells of the row of headings. A bare list of addresses has none."""
    found = [
        (delimiter, number, cells)
        for delimiter in DELIMITERS
        for number, cells in islice(_records(text, delimiter), HEADER_WITHIN)
        if not isinstance(cells, str) and any(_plain(cell) in EMAIL for cell in cells)
    ]
    if found:
        # A title such as "Email" can pass for a heading, but real headings are as wide, and come later.
        return max(found, key=lambda header: (sum(map(bool, header[2])), len(header[2]), header[1]))
    first = next((line for line in text.splitlines() if line.strip()), "")
    if first.count("@") == 1 and not set(first) & set(DELIMITERS):
        return ",", 0, ["email"]
    raise Invalid("No column is headed “email”. Add a row of headings above the addresses.")


def _records(text: str, delimiter: str) -> Iterator[tuple[int, Cells | str]]:
    """Each row's number, with its cells or with why it has none."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    for number in range(1, len(text) + 1):
        start = reader.line_num
        try:
            yield number, [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            lost = reader.line_num - start - 1
            more = (
                f", which also swallowed the next {lost} {'line' if lost == 1 else 'lines'}" if lost else ""
            )
            yield number, f"has a quotation mark out of place or an enormous cell{more}"


def _row(number: int, cells: Cells | str, names: list[str | None]) -> Row:
    if isinstance(cells, str):
        raise ValueError(cells)
    if any(cells[len(names) :]):
        raise ValueError("has more cells than there are headings")
    values = {name: " ".join(cell.split()) for name, cell in zip(names, cells, strict=False) if name and cell}
    if any(len(value) > LONGEST_CELL for value in values.values()):
        raise ValueError(f"has a cell longer than {LONGEST_CELL:,} characters")
    found = addresses.parse(values.pop("email", ""))
    if len(found) != 1:
        raise ValueError("has more than one email address" if found else "has no email address")
    return Row(number, found[0], values)


def _plain(heading: str) -> str:
    return "" if "@" in heading else re.sub(r"[\W_]", "", heading.lower())
