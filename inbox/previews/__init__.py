"""Showing an action's arguments in plain language, with no model involved and nothing left out."""
