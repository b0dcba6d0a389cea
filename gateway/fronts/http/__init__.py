"""The gateway over HTTP: MCP, plain routes for scripts, and the dashboard."""
