"""Pages for people who ask what happened."""
