"""Replay and discovery for archived tweets."""

__version__ = "0.1.0"
