"""What git shows has changed under a note, and the warning that the note then carries."""
