"""What every page shares: who may see it, and how things are shown."""
