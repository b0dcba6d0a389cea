"""Turns sources into named, tagged, searchable operations, and keeps them on disk."""
