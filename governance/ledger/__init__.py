"""What happened, in order, and provably unchanged."""
