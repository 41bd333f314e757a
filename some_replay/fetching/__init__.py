"""`fetch-resources`: archives what posts link to. The only code that follows those links."""
