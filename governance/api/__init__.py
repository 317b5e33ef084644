"""The HTTP API for agents and graders. No route approves, promotes or changes a rule."""
