"""Tags and filters that every template has."""

import json
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils import dateformat, timezone
from django.utils.html import format_html

from governance.ledger import actors, clock
from governance.web import text

register = template.Library()
RISK_TONES = {"low": "neutral", "medium": "info", "high": "warn", "critical": "bad"}


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', static("icons.svg"), name
    )


@register.simple_tag
def badge(label: str, tone: str = "neutral") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.simple_tag
def risk_badge(risk: str) -> str:
    return badge(f"{risk.capitalize()} risk", RISK_TONES[risk]) if risk in RISK_TONES else ""


@register.filter
def visible(value: Any) -> str:
    return text.visible(str(value))


@register.filter
def spelled_out(value: Any) -> str:
    return text.spelled_out(str(value))


@register.filter
def actor(stored: str) -> str:
    return ", ".join(actors.display(one) for one in stored.split(", "))


@register.filter
def when(moment: datetime | None) -> str:
    """A moment, in the reader's zone."""
    if not moment:
        return ""
    local = timezone.localtime(moment)
    shown = dateformat.format(local, "j M, H:i" if local.year == clock.now().year else "j M Y, H:i")
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        clock.stamp(moment),
        dateformat.format(local, "j F Y, H:i:s e"),
        shown,
    )


@register.filter
def duration(length: timedelta | float | None) -> str:
    if length is None:
        return ""
    seconds = max(0, int(length.total_seconds() if isinstance(length, timedelta) else length))
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    if days:
        return f"{days} d {hours % 24} h".removesuffix(" 0 h")
    if hours:
        return f"{hours} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{minutes} min {seconds % 60} s".removesuffix(" 0 s") if minutes else f"{seconds} s"


@register.filter
def countdown(deadline: datetime) -> str:
    """The script counts down from what the server says is left, so a wrong clock on a phone does not matter."""
    left = (deadline - clock.now()).total_seconds()
    label = f"{duration(left)} left" if left > 0 else "Expired"
    return format_html(
        '<time class="countdown" datetime="{}" data-left="{}">{}</time>',
        clock.stamp(deadline),
        f"{left:.1f}",
        label,
    )


@register.filter
def thousands(number: float | None) -> str:
    return "" if number is None else f"{number:,}"


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


@register.filter
def pretty_json(value: Any) -> str:
    return text.visible(
        json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
    )
