"""The `cuecard` commands: each parses its arguments, calls the core and presents the result."""
