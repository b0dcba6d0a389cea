"""A real GraphQL server, a real Temporal server by reflection, and GitHub's GraphQL schema."""

import json
from pathlib import Path

import graphql
import pytest

from gateway import Config, Gateway
from tests.support import servers
from tests.support.clients import Session, over_stdio

pytestmark = [pytest.mark.live, pytest.mark.anyio]
OCTOKIT = Path(__file__).parents[2] / ".tools/node/node_modules/@octokit/graphql-schema"


async def test_graphql_and_temporal_behind_one_gateway():
    with servers.json_graphql_server() as blog, servers.temporal() as temporal:
        async with over_stdio("-s", f"blog={blog}", "-s", f"temporal={temporal}") as client:
            session = Session(client)
            made = await session.invoke("blog__create_post", {"title": "Second", "user_id": 1})
            posts = await session.read(
                "allPosts", {"_fields": "title User { name }"}, select="[].[title, User.name]"
            )
            assert not made.is_error and posts.body == [["First", "Ann"], ["Second", "Ann"]]

            assert (
                "temporal__workflow_service_list_namespaces RPC"
                in (await session.search("list namespaces")).text
            )
            wanted = {"namespace": "orders", "workflow_execution_retention_period": "86400s"}
            assert not (await session.invoke("WorkflowService.RegisterNamespace", wanted)).is_error
            names = await session.read(
                "WorkflowService.ListNamespaces",
                {"pageSize": 1},
                pages=9,
                select="sort(namespaces[].namespaceInfo.name)",
            )
            assert (
                names.body == ["default", "orders", "temporal-system"]
                and "complete" in names.status
            )
            missing = await session.read("WorkflowService.DescribeNamespace", {"namespace": "none"})
            assert missing.status == "404 NOT_FOUND"


@pytest.mark.parametrize("file", ["schema.graphql", "schema.json"])
async def test_every_default_query_of_github_validates(file):
    introspection = json.loads((OCTOKIT / "schema.json").read_bytes())
    schema = graphql.build_client_schema(
        introspection.get("data", introspection), assume_valid=True
    )
    async with Gateway(Config(spec=str(OCTOKIT / file), base_url="http://127.0.0.1:9")) as gateway:
        [api] = gateway.catalog.apis.values()
        assert len(api.positions) == len(schema.query_type.fields) + len(
            schema.mutation_type.fields
        )
        for name in map(api.tool_name, api.positions):
            answer = await gateway.call(name, gateway.details(name).data["example"], dry_run=True)
            query = json.loads(answer.data["request"].partition("\n\n")[2])["query"]
            assert graphql.validate(schema, graphql.parse(query)) == [], query
