"""Several sources behind one gateway: names, failures, refresh, toolkits and documentation."""

import asyncio
import json
import os

import pytest

from gateway import Config, Gateway, OpdexError
from tests.support.clients import Session, over_stdio, run_cli
from tests.support.examples import PROTO, SDL
from tests.support.mock_api import MockApi
from tests.support.specs import ITEMS, op, spec

pytestmark = pytest.mark.anyio
OTHER = spec({"/items": {"get": op("listItems")}, "/invoices": {"post": op("sendInvoice")}})


async def test_each_api_has_its_own_names_server_credentials_and_policy(connect, api, write):
    with MockApi() as second:
        apis = {
            "shop": {"spec": write(ITEMS), "base_url": api.url, "auth": {"token": "first"}},
            "books": {"spec": write(OTHER), "base_url": second.url, "read_only": True},
            "down": {"spec": write("<html>")},
        }
        async with connect(None, apis=apis) as session:
            assert "shop__list_items, books__list_items" in (await session.read("list_items")).text
            await session.read("get_item", {"id": 1})
            await session.read("books__GET /items")
            assert "read-only" in (await session.invoke("books__send_invoice")).text
            assert "HTML" in (await session.read("down__anything")).text
            everywhere, narrowed = (
                await session.search("list items"),
                await session.search("list items", api="books"),
            )
            assert (await session.search("books list items")).text.startswith("books__list_items")
            assert "There are: shop, books, down" in (await session.search("a", api="x")).text
            assert "Tags: books 1, shop 5" in (await session.tool("list_by_tag")).text
            assert "shop__list_users" in (await session.tool("list_by_tag", tag="admin")).text
    assert [s.headers.get("authorization") for s in api.seen + second.seen] == [
        "Bearer first",
        None,
    ]
    assert all(
        part in everywhere.text
        for part in ("shop__list_items", "books__list_items", "down is unavailable")
    )
    assert "shop__" not in narrowed.text


def test_repeated_spec_flags_are_named_or_take_their_files_name(write):
    done = run_cli("tags", "-s", f"a={write(ITEMS)}", "-s", write(OTHER, "books.json"))
    assert "Tags: a 5, books 2" in done.stdout


async def eventually(session, wanted):
    async with asyncio.timeout(20):
        while wanted not in (await session.tool("list_by_tag")).text:
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("is_remote", [False, True])
async def test_a_refresh_swaps_the_catalog_in_and_a_failed_one_keeps_it(
    connect, api, write, capsys, is_remote
):
    def publish(content):
        api.always(content if isinstance(content, dict) else content.encode())
        return f"{api.url}/spec.json" if is_remote else write(content, "changing.json")

    async with connect(publish(ITEMS), refresh=0.05) as session:
        await eventually(session, "5 operations")
        publish("{broken")
        async with asyncio.timeout(20):
            while "refresh failed" not in capsys.readouterr().err:
                await asyncio.sleep(0.02)
        assert not (await session.details("get_item")).is_error
        publish(OTHER)
        await eventually(session, "2 operations")
        assert (await session.search("send invoice")).text.startswith("send_invoice")
        assert (await session.details("get_item")).is_error


@pytest.fixture
def toolkits(write, api, tmp_path):
    by_map = {"id": {"type": "integer"}, "full": {"type": "boolean", "required": True}}
    tools = [
        {
            "name": "getUser",
            "description": "Read a user.",
            "method": "GET",
            "path": "/users/{id}",
            "parameters": by_map,
        },
        {
            "name": "ping",
            "method": "POST",
            "path": f"{api.url}/own/ping",
            "parameters": {"type": "string"},
        },
        {"description": "It has no name."},
    ]
    auth = {"type": "http_basic", "user_name": "me", "password": "made-up-password"}
    write(
        {"code": "crm", "name": "CRM", "base_url": f"{api.url}/v1", "auth": auth, "tools": tools},
        "kits/a.json",
    )
    write({"code": "loose", "tools": [{"name": "ping", "path": "/ping"}]}, "kits/b.json")
    write("{not json", "kits/broken.json")
    return str(tmp_path / "kits")


async def test_toolkits(connect, api, toolkits, tmp_path):
    async with connect(None, toolkits=toolkits, dynamic_discovery=None) as session:
        names = [
            "crm__getUser",
            "crm__ping",
            "loose__ping",
            "read_result",
            "current_time",
            "api_version",
            "get_api_docs",
        ]
        assert list(await session.tools()) == names
        assert "Missing required: full" in (await session.tool("crm__getUser", id=1)).text
        await session.tool("getUser", id="1", full=True)
        await session.tool("crm__ping", type="a")
        assert "--base-url" in (await session.tool("loose__ping")).text
        assert "broken.json, line 1" in (await session.search("ping")).text
        assert json.loads((await session.tool("current_time")).text)["time"].endswith("+00:00")
        assert json.loads((await session.tool("crm__api_version")).text)["name"] == "opdex"
        assert json.loads((await session.tool("get_api_docs")).text)["toolkits"][0]["tools"] == 2
        assert "Read a user" in (await session.tool("get_api_docs", toolkit_code="crm")).text
    assert [(s.target, s.body) for s in api.seen] == [
        ("/v1/users/1?full=true", b""),
        ("/own/ping", b'{"type":"a"}'),
    ]
    assert api.seen[0].headers["authorization"].startswith("Basic ")
    assert not any(
        b"made-up" in p.read_bytes() for p in (tmp_path / "cache").rglob("*") if p.is_file()
    )


async def test_apis_supplies_what_a_toolkit_lacks(connect, api, toolkits):
    async with connect(None, toolkits=toolkits, apis={"loose": {"base_url": api.url}}) as session:
        await session.read("loose__ping")
    assert api.seen[0].path == "/ping"


def test_a_markdown_reference(toolkits, tmp_path, write):
    run_cli("--doc", "--toolkits", toolkits, "--toolkit", "crm", "--out", tmp_path / "one")
    [page] = (tmp_path / "one").iterdir()
    assert (
        "### crm__getUser\n\n    GET /users/{id} (read)\n\nRead a user.\n\n"
        "Arguments:\n\n    id*: int" in page.read_text()
    )
    done = run_cli("docs", "-s", write(ITEMS), "-s", SDL, "-s", PROTO, cwd=tmp_path)
    assert done.returncode == 0 and len(list((tmp_path / "api-docs").iterdir())) == 3


async def test_api_sources_only_documents(write, api, monkeypatch):
    many = spec({f"/t{n}": {"get": op(f"t{n}", summary="A thing")} for n in range(70)})
    api.always(many)
    sources = [
        {"name": "My Blog", "type": "gql", "path": str(SDL)},
        {
            "name": "Things",
            "type": "api",
            "url": f"{api.url}/spec",
            "method": "GET",
            "headers": {"X-A": "1"},
        },
        {"name": "Parcels", "type": "grpc", "path": str(PROTO)},
    ]
    monkeypatch.setenv("API_SOURCES", json.dumps(sources))
    async with over_stdio() as client:
        session = Session(client)

        async def data(tool, **arguments):
            return json.loads((await session.tool(tool, **arguments)).text)

        assert list(await session.tools()) == ["search_operations", "api_docs", "api_search"]
        first, second = await data("api_docs"), await data("api_docs", page=2)
        [blog] = (await data("api_docs", sourceName="My Blog", resourceType="mutation"))["sources"]
        [found] = (await data("api_search", resourceName="Parcels.GetParcel"))["details"]
        assert (await data("api_search", resourceName="GET /t1"))["details"][0][
            "sourceName"
        ] == "Things"
        assert (await data("api_search", resourceName="nothing"))["details"] == []
        for refused in (
            session.read("t1"),
            session.tool("t1"),
            session.tool("run_script", code="1"),
        ):
            assert "only documents" in (await refused).text
    assert (
        first["nextPage"],
        sum(len(s["resources"]) for p in (first, second) for s in p["sources"]),
    ) == (2, 81)
    assert blog["resources"][0] == {
        "resourceName": "createPost",
        "resourceType": "mutation",
        "resourceDescription": "Write a post",
    }
    details = found["resources"][0]["details"]
    assert (
        "id: int" in details["request"]
        and "trackingCode" in details["response"]
        and "code" in details["error"]
    )
    assert [(seen.path, seen.headers["x-a"]) for seen in api.seen] == [("/spec", "1")]


def test_bad_api_sources_are_explained(monkeypatch):
    monkeypatch.setitem(os.environ, "API_SOURCES", '[{"name": "a", "type": "soap"}]')
    with pytest.raises(OpdexError, match="API_SOURCES must be"):
        Gateway(Config())


async def test_one_apis_trouble_stays_its_own(connect, api, write):
    apis = {
        "prod": {"spec": write(ITEMS), "base_url": api.url},
        "staging": {"spec": write(ITEMS), "auth": {"user": "a", "password": "pa$Secret9"}},
    }
    async with connect(None, apis=apis) as session:
        assert "Write prod__create_item" in (await session.invoke("create_item")).text
        failed = (await session.invoke("staging__create_item")).text
    assert "is not set" in failed and "Secret9" not in failed and not api.seen


async def test_a_refresh_that_would_lift_a_guard_holds_back_only_its_own_api(connect, write):
    apis = {
        "a": {"spec": write(ITEMS, "a.json"), "exclude": ["deleteItem"]},
        "b": {"spec": write(ITEMS, "b.json")},
    }
    async with connect(None, apis=apis, refresh=0.05) as session:
        await eventually(session, "a 4, b 5")
        write(OTHER, "a.json")
        write(OTHER, "b.json")
        await eventually(session, "a 4, b 2")
