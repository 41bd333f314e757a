# Optional: every key has a default. pywb's own settings go at the top level, and keep their
# meaning. docs/configuration.md has the details.

# collections_root: collections

some_replay:
  # operator: unknown   # who is named in the WARCs that are written
  # processes: 2        # for converting and indexing; by default one per core
  # page_size: 20       # posts on a page
