"""Counts in plain Python, which each analysis must equal on the corpus."""
