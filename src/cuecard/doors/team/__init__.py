"""The team server. All of its state is in PostgreSQL, so any number of its processes can run side by side."""
