"""What to tell an agent and when. `pipeline.py` reads from top to bottom."""
