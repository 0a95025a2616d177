"""The machine: folders, files, settings, git, SQLite and the daemon's socket. Nothing here knows of notes."""
