"""Toolkits: HTTP APIs that have no spec, described by a short list of tools."""
