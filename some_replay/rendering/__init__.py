"""What turns posts into HTML, for the server and for exports alike."""
