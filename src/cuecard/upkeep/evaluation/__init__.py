"""Repeat the experiment on one's own notes: what reaches the agent, and what the real host then answers."""
