"""Collection folders, and the WARC files in them."""
