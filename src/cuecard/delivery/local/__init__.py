"""Local context: the user's own uncommitted text for agents, and the `{env:NAME}` placeholders in prompts."""
