"""The query language, and the engine behind it."""
