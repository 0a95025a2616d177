"""Changing notes: only the bytes asked for, all files of a change or none, and nothing lost."""
