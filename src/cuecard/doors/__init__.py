"""The entry points: hooks, MCP, commands, pages and the team server. Each parses input, calls the core and presents.

A host starts `hook` and `relay`, so they import next to nothing.
"""
