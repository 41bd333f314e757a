"""WARC and ARC files: reading, writing, fixity, and the convention for posts."""
