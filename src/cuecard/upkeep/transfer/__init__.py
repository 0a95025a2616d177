"""Import history from other tools and from the hosts' transcripts, and export all private data."""
