"""`fetch-resources`: archives what posts link to. The only code that reaches other hosts."""
