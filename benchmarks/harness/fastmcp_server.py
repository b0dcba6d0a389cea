"""FastMCP is a library, so this is the server its user would write. Runs in FastMCP's venv.

fastmcp_server.py SPEC BASE_URL NAMES_OUT [PORT KEY...]
"""

import json
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP
from fastmcp.experimental.transforms.code_mode import CodeMode


def main(spec: str, base_url: str, names_out: str, port: str = "", *keys: str) -> None:
    names: dict[str, str] = {}  # only observed, so that hits can be scored
    server = FastMCP.from_openapi(
        json.loads(Path(spec).read_bytes()),
        client=httpx2.AsyncClient(base_url=base_url, timeout=30),
        mcp_component_fn=lambda route, tool: names.update(
            {tool.name: f"{route.method} {route.path}"}
        ),
        # The documented options that matter on a large spec.
        dereference_schemas=False,
        validate_output=False,
        allow_path_slashes=True,
    )
    Path(names_out).write_text(json.dumps(names), encoding="utf-8")
    server.add_transform(CodeMode())
    if not port:
        server.run(show_banner=False)
        return
    from fastmcp.server.auth.providers.jwt import StaticTokenVerifier

    server.auth = StaticTokenVerifier({key: {"client_id": key, "scopes": []} for key in keys})
    address = {"host": "127.0.0.1", "port": int(port)}
    server.run("http", show_banner=False, json_response=True, log_level="warning", **address)


if __name__ == "__main__":
    main(*sys.argv[1:])
