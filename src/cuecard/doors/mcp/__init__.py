"""The MCP door: tools over the official SDK."""
