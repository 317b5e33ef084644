"""Actions, their revisions and runs, and the one table of how an action may move."""
