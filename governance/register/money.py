"""Amounts of money, as people read them. Nothing is ever rounded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from governance.register.act_spec import PreviewSpec

SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
# ISO 4217 minor units, where they are not two.
DECIMALS = {
    code: places
    for places, codes in (
        (0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"),
        (3, "BHD IQD JOD KWD LYD OMR TND"),
    )
    for code in codes.split()
}


@dataclass(frozen=True)
class Money:
    amount: Decimal
    currency: str

    def __str__(self) -> str:
        if self.currency in SYMBOLS:
            return f"{'-' if self.amount < 0 else ''}{SYMBOLS[self.currency]}{self.figure.lstrip('-')}"
        return f"{self.figure} {self.currency}".rstrip()

    @property
    def figure(self) -> str:
        exact = len(f"{self.amount:f}".partition(".")[2].rstrip("0"))
        return f"{self.amount:,.{max(exact, DECIMALS.get(self.currency, 2))}f}"


def spellings(path: Sequence[str | int]) -> list[str]:
    """How a preview setting may name a value: `items.price`, or `price` at any depth."""
    names = [step for step in path if isinstance(step, str)]
    return [".".join(names), *names[-1:]]


def read(
    preview: PreviewSpec, path: Sequence[str | int], value: Any, *around: Mapping[str, Any]
) -> Money | None:
    """The value as money, if the act says that it is. `around` is where a currency field may be, nearest first."""
    names = spellings(path)
    setting = next((preview.money[name] for name in names if name in preview.money), None)
    if setting is None or isinstance(value, bool) or not isinstance(value, int | float):
        return None
    fixed = setting if setting.isupper() else ""
    code = next((fields[setting] for fields in around if setting in fields), fixed)
    currency = code.upper() if isinstance(code, str) and re.fullmatch("[A-Za-z]{3}", code) else ""
    amount = Decimal(str(value))
    if set(names) & set(preview.cents):
        if not currency:
            return None  # The size of its smallest unit is unknown, so the bare number is the honest one.
        amount = amount.scaleb(-DECIMALS.get(currency, 2))
    return Money(amount, currency)
