"""Running Handrail: the admin pages, and the workspace file that does the same from a shell."""
