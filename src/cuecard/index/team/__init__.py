"""The client's side of a team server. It needs nothing from the `team` extra."""
