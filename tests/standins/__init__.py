"""Servers on loopback that answer as the networks' documentation says that theirs do."""
