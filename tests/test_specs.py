"""Reading descriptions: formats, several files, sloppiness and servers."""

import json

import pytest
import yaml

from gateway import Config, Gateway, OpdexError
from gateway.system import jsons
from tests.support.clients import run_cli
from tests.support.mock_api import Answer
from tests.support.specs import ITEMS, body, op, param, spec


def load(location, **options):
    return Gateway(Config(spec=location, no_semantic=True, no_doc_warnings=True, **options))


def names(gateway):
    return [a.tool_name(at) for a in gateway.catalog.apis.values() for at in a.positions]


async def url_of(gateway, name="probe", arguments=None):
    async with gateway:
        return (await gateway.call(name, arguments, dry_run=True)).data["request"].split()[1]


@pytest.mark.parametrize(
    "dump", [lambda d: json.dumps(d, indent=1), yaml.safe_dump], ids=["json", "yaml"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_files_as_people_save_them(write, dump, encoding):
    document = spec({"/x": {"get": op("probe", summary="Größe")}})
    saved = write(dump(document).replace("\n", "\r\n").encode(encoding), "spec.txt")
    assert load(saved).details("probe").text.startswith("probe GET /x — Größe")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html></html>", "HTML"),
        ('{\n"openapi": "3.0.0",\n}', "line 3: invalid JSON"),
        ("openapi: 3.0.0\npaths:\n  a: b: c\n", "line 3: invalid YAML"),
        ("```yaml\nopenapi: 3.0.0\n```", "Remove the Markdown fence"),
        ('// mine\n{\n"openapi": "3.0.0"}', "Remove the // comment"),
        ("info:\n\ttitle: a", "not tabs"),
        ("info:\n  title:\xa0a\n  version: 1", "no-break space"),
        (b"openapi: 3.0.0\ntitle: \xe9\n", "line 2: not valid UTF-8"),
        ('{"name": "a package"}', "not an API description"),
        ('{"swagger": "1.2"}', "version 1.2 is not supported"),
        ('{"openapi": "3.0.0", "paths": {}}', "no usable operations"),
    ],
)
def test_an_unusable_file_gets_one_line_and_a_failing_exit(write, content, cause):
    done = run_cli("tags", "--spec", write(content))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_missing_file_or_url_is_named(api, tmp_path):
    api.always(status=404)
    with pytest.raises(OpdexError, match="answered 404 Not Found"):
        names(load(f"{api.url}/spec.json"))
    with pytest.raises(OpdexError, match=r"nothing\.json: No such file"):
        names(load(str(tmp_path / "nothing.json")))


def test_a_broken_operation_is_skipped_by_name(write):
    paths = {
        "/good": {"get": op("good")},
        "/dangling": {"get": op("a", {"$ref": "#/nowhere"})},
        "/odd": {"get": "text", "put": op("b", {"in": "query"})},
    }
    gateway = load(write(spec(paths), "api.json"))
    assert names(gateway) == ["good"]
    assert gateway.warnings() == [
        "api: skipped GET /dangling: $ref #/nowhere points at nothing",
        "api: skipped GET /odd: it is not an object",
        "api: skipped PUT /odd: a parameter has no name",
    ]


def test_sparse_descriptions_are_counted_and_named(write):
    paths = {
        "/a": {"get": op("short", summary="Brief")},
        "/b": {"get": op("long", description="x" * 50)},
    }
    [warning] = Gateway(Config(spec=write(spec(paths)))).warnings()
    assert "1 of 2 operations are described in under 50 characters" in warning
    assert ": short (" in warning


SPLIT = {
    "main.json": spec({"/x": {"$ref": "paths/x.yaml"}}),
    "paths/x.yaml": {"post": op("probe", requestBody=body({"$ref": "../schemas.json#/Node"}))},
    "schemas.json": {
        "Node": {"properties": {"size": {"type": "integer"}, "next": {"$ref": "#/Node"}}}
    },
}


def test_a_spec_split_over_files_follows_a_change_in_any(write):
    main, *_ = [write(content, name) for name, content in SPLIT.items()]
    assert "size: int" in load(main).details("probe", "next.next").text
    write({"Node": {"properties": {"colour": {"type": "string"}}}}, "schemas.json")
    assert "colour: string" in load(main).details("probe").text


def test_a_spec_split_over_urls(api):
    api.respond = lambda seen: Answer(SPLIT[seen.path.removeprefix("/v1/")])
    assert "size: int" in load(f"{api.url}/v1/main.json").details("probe").text


@pytest.mark.parametrize("target", ["../secret.json", "link.json", "{api}/p.json"])
def test_a_reference_cannot_leave_the_specs_folder(write, api, tmp_path, target):
    secret = write(param("leaked"), "secret.json")
    paths = {
        "/x": {"get": op("probe", {"$ref": target.format(api=api.url)})},
        "/y": {"get": op("other")},
    }
    gateway = load(write(spec(paths), "specs/main.json"))
    (tmp_path / "specs/link.json").symlink_to(secret)
    assert names(gateway) == ["other"]
    assert "outside the spec's folder" in gateway.warnings()[0]
    assert not api.seen


def test_a_remote_reference_cannot_leave_its_origin(api, write):
    local = "file://" + write(param("leaked"))
    api.always(spec({"/x": {"get": op("probe", {"$ref": local})}, "/y": {"get": op("other")}}))
    assert "outside the spec's own origin" in load(f"{api.url}/main.json").warnings()[0]


SERVERS = spec(
    {
        "/x": {"get": op("probe")},
        "/up": {"post": op("upload", servers=[{"url": "https://files.example.com/"}])},
    },
    servers=[
        {"url": "https://{region}.example.com/v1", "variables": {"region": {"default": "eu"}}},
        {"url": "https://staging.example.com"},
    ],
)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("name", "options", "url"),
    [
        ("probe", {}, "https://eu.example.com/v1/x"),
        ("probe", {"server_variables": {"region": "us"}}, "https://us.example.com/v1/x"),
        ("probe", {"server": 1}, "https://staging.example.com/x"),
        ("probe", {"server": "staging"}, "https://staging.example.com/x"),
        ("probe", {"server": "https://staging.example"}, "https://staging.example/x"),
        ("upload", {}, "https://files.example.com/up"),
        ("upload", {"base_url": "https://own.example/base/"}, "https://own.example/base/up"),
    ],
)
async def test_servers(write, name, options, url):
    assert await url_of(load(write(SERVERS), **options), name) == url


def test_an_unknown_server_lists_the_choices(write):
    with pytest.raises(OpdexError, match=r"0: https://eu\.example\.com/v1; 1: https://staging"):
        names(load(write(SERVERS), server="prod"))


@pytest.mark.anyio
async def test_a_relative_server_needs_a_url_to_be_relative_to(api, write):
    document = {"swagger": "2.0", "basePath": "/api/v1", "paths": {"/x": {"get": op("probe")}}}
    api.always(document)
    assert await url_of(load(f"{api.url}/docs/swagger.json")) == f"{api.url}/api/v1/x"
    with pytest.raises(OpdexError, match="--base-url, such as https://HOST/api/v1"):
        await url_of(load(write(document)))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"include": ["listItems", "get_item"]}, ["list_items", "get_item"]),
        ({"include": ["/admin/*"], "prefix": "shop"}, ["shop_list_users"]),
        (
            {"include": ["tag:items"], "exclude": ["DELETE /items/{id}", "*_items"]},
            ["create_item", "get_item"],
        ),
        ({"exclude": ["/items*"]}, ["list_users"]),
    ],
)
def test_include_and_exclude(write, options, kept):
    assert names(load(write(ITEMS), **options)) == kept


@pytest.mark.anyio
async def test_what_is_excluded_cannot_be_reached(connect, api):
    async with connect(exclude=["listUsers"]) as session:
        for name in ("list_users", "listUsers", "GET /admin/users"):
            assert "left out by the operator" in (await session.read(name)).text
        assert (await session.tool("list_users")).is_error
        assert "list_users" not in (await session.search("list users")).text
    assert not api.seen


def test_a_pattern_that_matches_nothing_is_reported(write, capsys):
    assert names(load(write(ITEMS), include=["listItems", "getItm"])) == ["list_items"]
    assert "getItm matches no operation. Did you mean getItem" in capsys.readouterr().err
    for options in ({"exclude": ["tag:admn"]}, {"effects": {"tag:admn": "read"}}):
        with pytest.raises(OpdexError, match="Did you mean tag:admin"):
            names(load(write(ITEMS), **options))


def test_names_are_unique_short_and_stable(write):
    long = "a.very" + ".longName" * 12
    paths = {
        "/a": {"get": op("getThing"), "put": op(long + "A")},
        "/b/{id}": {"get": {}, "put": op(long + "B")},
    }
    before = names(load(write(spec(paths)), prefix="p"))
    assert (before[0], before[2]) == ("p_get_thing", "p_get_b_id")
    grown = load(write(spec({"/0": {"get": op("get_thing")}} | paths)), prefix="p")
    after = names(grown)
    assert len(set(after)) == 5 and max(map(len, after)) <= 64
    assert after[2:] == before[1:]
    assert [grown.details(name).data["operation"].name for name in after] == after
    with pytest.raises(OpdexError, match="fits several operations"):
        grown.details("p_get_thing")


def test_a_misspelt_server_variable_is_refused(write):
    document = ITEMS | {"servers": [{"url": "https://{region}.example.com"}]}
    with pytest.raises(OpdexError, match=r"variable regoin\. Did you mean region"):
        Gateway(Config(spec=write(document), server_variables={"regoin": "us"})).tags()


def test_only_equal_values_share_a_reading():
    read = jsons.once_per_value(lambda value: [value])
    values = [None, float("inf"), 1, 1.0, True, 10**30, *jsons.parse("[1.50, 1.500]")]
    assert all(read(value)[0] is value for value in values)
    assert read({"a": [1]}) is read({"a": [1]})


def test_a_very_deep_example_is_harmless_and_a_very_deep_parameter_is_skipped(write):
    layers = "".join(f"  - &a{n + 1} {'[' * 50}*a{n}{']' * 50}\n" for n in range(24))
    response = "{200: {content: {application/json: {example: *a24}}}}"
    paths = f"\n  /x: {{get: {{operationId: probe, responses: {response}}}}}"
    paths += "\n  /y: {get: {parameters: [{name: n, in: *a24}]}}"
    text = f"openapi: 3.0.3\nx-layers:\n  - &a0 1\n{layers}paths: {paths}\n"
    assert names(load(write(text, "deep.yaml"))) == ["probe"]
