"""Serves MCP over standard input and output."""

from mcp.server.stdio import stdio_server

from gateway.fronts.mcp_server import McpFront


async def serve_stdio(front: McpFront) -> None:
    try:
        async with stdio_server() as (read, write):
            await front.server.run(read, write, front.server.create_initialization_options())
    finally:
        await front.close()
