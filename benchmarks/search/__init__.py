"""Fits and measures search. See docs/search.md."""
