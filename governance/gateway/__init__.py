"""Ways in that need no change to the agent: MCP, and Claude Code's hooks."""
