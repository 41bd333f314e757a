"""What may be shown: the indexes, seen through the gate. Pages and commands read only this."""
