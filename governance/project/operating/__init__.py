"""Running an installation: start-up checks, keys, backups, logs, and how it is doing."""
