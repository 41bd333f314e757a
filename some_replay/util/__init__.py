"""Helpers that know nothing of collections or networks."""
