"""Fuzzy matching: which archived URLs stand for the one that was asked for."""
