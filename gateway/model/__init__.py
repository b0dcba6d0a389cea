"""Frozen records and pure functions that every other part shares. Nothing here does I/O."""
