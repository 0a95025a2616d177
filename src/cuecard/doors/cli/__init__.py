"""Commands: each parses, calls and presents."""
