"""Thin translations between `Gateway` and MCP, HTTP and the command line."""
