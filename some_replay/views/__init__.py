"""What may be shown: the indexes, seen through the gate."""
