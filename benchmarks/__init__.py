"""Speed, measured against peers in the same run. See docs/performance.md."""
