"""Boxes on the globe, and the `bounding_box:` parts of a query."""

ANYWHERE = "bounding_box:[-180 -90 180 90]"
