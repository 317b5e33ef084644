"""What agents may ask for, and how Handrail reaches the world to do it."""
