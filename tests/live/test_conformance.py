"""The official conformance scenarios that fit any server, and the Inspector's strict lint."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from gateway.demo.spec import document
from tests.support import servers

pytestmark = pytest.mark.live
MODULES = Path(__file__).parents[2] / ".tools/node/node_modules"
SUITES = {
    "legacy": ["conformance-legacy"],
    "modern": ["@modelcontextprotocol/conformance", "--spec-version", "2026-07-28"],
}
SCENARIOS = [
    *(
        ("legacy", name)
        for name in ("server-initialize", "ping", "tools-list", "dns-rebinding-protection")
    ),
    *(
        ("modern", name)
        for name in (
            "tools-list",
            "http-header-validation",
            "dns-rebinding-protection",
            "server-sse-multiple-streams",
        )
    ),
]


@pytest.fixture(scope="module", params=["--dynamic-discovery", "--no-dynamic-discovery"])
def url(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    (folder / "spec.json").write_text(json.dumps(document()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPDEX_CACHE_DIR", str(folder))
        patch.setenv("OPDEX_DATA_DIR", str(folder))
        with servers.opdex("-s", folder / "spec.json", request.param) as process:
            yield f"{process.url}/mcp"


def run(command, folder):
    environment = os.environ | {"MCP_INSPECTOR_SECRET_STORE": "memory", "HOME": str(folder)}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("era", "scenario"), SCENARIOS)
def test_conformance(url, era, scenario, tmp_path):
    package, *flags = SUITES[era]
    command = [servers.program("node"), MODULES / package / "dist/index.js", "server", "--url", url]
    assert " 0 failed" in run([*command, "--scenario", scenario, *flags], tmp_path)


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspectors_strict_lint(url, era, tmp_path):
    flags = f"--protocol-era {era} --method tools/list --strict --format json".split()
    assert "read_result" in run([servers.program("mcp-inspector"), "--cli", url, *flags], tmp_path)
