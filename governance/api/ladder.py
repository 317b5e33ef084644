"""Grades and standing."""

from ninja import Router

router = Router(tags=["Ladder"])
