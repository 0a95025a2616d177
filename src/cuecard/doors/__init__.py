"""The ways in: hooks, MCP, commands, pages and the team server. Each parses, calls and presents.

A host starts `hook` and `relay`, so they import next to nothing.
"""
