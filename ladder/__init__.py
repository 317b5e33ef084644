"""Autonomy earned per act on statistics, and lost at once."""
