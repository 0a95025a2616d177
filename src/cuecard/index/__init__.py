"""Finding notes: passages, terms, vectors, the index, ranking and links."""
