"""Users' files into WARCs: detecting their kind, unpacking, converting, and the ledger."""
