"""What every other layer stands on: the state folder, keys, private services and task wake-ups."""
