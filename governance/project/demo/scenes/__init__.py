"""The demo's history. Each module has `play(company)`, and an `ORDER` in which the scenes are played."""
