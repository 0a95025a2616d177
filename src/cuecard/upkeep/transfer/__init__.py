"""Bring a past in from other tools and from the hosts' transcripts, and take all private data out."""
