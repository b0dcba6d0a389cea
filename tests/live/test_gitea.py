"""A real Gitea, from its own unedited spec, through MCP over stdio."""

import pytest

from tests.support import servers
from tests.support.clients import Session, over_stdio

pytestmark = [pytest.mark.live, pytest.mark.anyio]


@pytest.fixture(scope="module")
def gitea():
    with servers.gitea() as running:
        yield running


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_search_describe_create_and_read_back(gitea, mode, version):
    url, token = gitea
    async with over_stdio(
        "--spec", f"{url}/swagger.v1.json", "--auth-token", token, mode=mode
    ) as client:
        session = Session(client)
        assert client.protocol_version == version

        async def find(query, key):
            hits = (await session.search(query)).text.splitlines()
            return next(line.split()[0] for line in hits if f" {key} " in line)

        create_repository = await find("create a repository", "POST /user/repos")
        assert "name*: string" in (await session.details(create_repository)).text
        made = await session.invoke(create_repository, {"name": mode, "private": "true"})
        assert made.status.startswith("201"), made.text

        where = {"owner": "tester", "repo": mode}
        create_issue = await find("create an issue", "POST /repos/{owner}/{repo}/issues")
        issue = await session.invoke(create_issue, where | {"title": "Größe", "body": "a & b"})
        number = {"index": issue.body["number"]}

        repository = await session.read(
            "GET /repos/{owner}/{repo}", where, select="[name, private]"
        )
        assert repository.body == [mode, True]
        read = await session.read("issueGetIssue", where | number, select="[title, body]")
        assert read.body == ["Größe", "a & b"]
