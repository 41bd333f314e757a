"""`fetch-resources`: the only code that reaches hosts that posts name."""
