"""SQLite: posts, accounts, their sightings, and the files they were read from."""
