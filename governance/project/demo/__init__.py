"""A sample company, with a sample world for its actions to land in."""
