"""What a tool call would run, read and write, and the patterns and guards that match it."""
