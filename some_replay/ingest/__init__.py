"""Turns users' files into WARCs: detection, unpacking, conversion, and the ledger."""
