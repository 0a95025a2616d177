"""The resident process that keeps indexes and the model warm. It holds only caches."""
