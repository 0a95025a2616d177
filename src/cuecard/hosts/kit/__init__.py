"""What several hosts have in common: payloads, settings files, instruction files and transcripts."""
