"""Counts over the visible posts that match a query."""
