"""Stores for short-lived state."""
