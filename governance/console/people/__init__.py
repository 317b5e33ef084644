"""People: joining, roles, and the first owner."""
