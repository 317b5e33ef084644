"""Schedules, triggers and sequences. They change when an agent acts, never what it may do."""
