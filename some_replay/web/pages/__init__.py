"""Our own pages, and what their JSON twins share with them."""
