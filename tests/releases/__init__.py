"""Roots that released versions made. `1.tar.gz` is from commit 6a87063."""
