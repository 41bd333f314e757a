"""The operators' pages. They have a server of their own, as archived pages run scripts on ours."""
