"""Workspaces, the people and agents in them, and how each proves who it is."""
