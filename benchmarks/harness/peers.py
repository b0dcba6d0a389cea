"""One adapter for each gateway. An operation is named everywhere as `METHOD /path`."""

import json
import re
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from benchmarks.harness import inputs
from benchmarks.harness.clients import StdioClient
from benchmarks.harness.messages import Reply, compact
from benchmarks.harness.process import OPDEX, TIMEOUT_SECONDS, Argv, opdex_env, run_opdex, scratch

HITS = 8  # asked of every gateway, since some would otherwise give every match
Launch = tuple[Argv, dict[str, str]]


@dataclass(frozen=True)
class Pick:
    """Some fields of each row of a list. `rows` is the envelope's key, if it has one."""

    rows: str
    fields: tuple[str, ...]  # dotted paths


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


class Peer(ABC):
    """Runs while it is entered."""

    label: str
    discovers = True  # it has search and details
    search_tool = "search_operations"
    timeout = TIMEOUT_SECONDS

    def __init__(self, spec: Path, base_url: str) -> None:
        if urlsplit(base_url).hostname != "127.0.0.1":
            raise ValueError("The base URL must be a loopback mock.")
        self.spec, self.base_url = spec, base_url

    def prepare(self) -> None:  # noqa: B027 (most keep nothing)
        """Builds whatever it keeps between runs."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = stack.enter_context(scratch())
            self.client = stack.enter_context(StdioClient(*self.launch(), self.timeout))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def introduction(self) -> str:
        """Shakes hands, and gives what a model reads up front."""
        instructions = self.client.initialize().result.get("instructions") or ""
        return instructions + compact(self.client.list_tools())

    def search(self, query: str) -> Reply:
        return self.client.call(self.search_tool, {"query": query, "limit": HITS})

    def hits(self, reply: Reply) -> list[str]:
        return [] if reply.is_error else self._hits(reply.text)

    def _id(self, operation: str) -> str:
        return inputs.operations(self.spec)[operation]

    @abstractmethod
    def launch(self) -> Launch: ...

    @abstractmethod
    def details(self, operation: str) -> Reply: ...

    @abstractmethod
    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        """A gateway that cannot narrow a single call ignores `pick`."""

    @abstractmethod
    def _hits(self, text: str) -> list[str]: ...


class Opdex(Peer):
    label = "opdex"
    cache = inputs.WORK / "cache"
    flags: tuple[str, ...] = ()

    def prepare(self) -> None:
        run_opdex("index", "--spec", self.spec, *self.flags, cache=self.cache)

    def launch(self) -> Launch:
        mode = "--dynamic-discovery" if self.discovers else "--no-dynamic-discovery"
        argv = [OPDEX, "--spec", self.spec, "--base-url", self.base_url, mode, *self.flags]
        return argv, opdex_env(self.cache)

    def details(self, operation: str) -> Reply:
        return self.client.call("get_tool_details", {"tool_name": operation})

    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        select = pick and f"{pick.rows}[].[{','.join(pick.fields)}]"
        if not self.discovers:
            return self.client.call(operation, arguments | ({"_select": select} if pick else {}))
        call = {"tool_name": operation, "arguments": arguments}
        return self.client.call("read_operation", call | ({"select": select} if pick else {}))

    def _hits(self, text: str) -> list[str]:
        return re.findall(r"^\S+ ([A-Z]+ /\S*)", text, re.MULTILINE)


class OpdexEager(Opdex):
    label = "opdex, eager"
    discovers = False


class McpOpenapi(Peer):
    """Its operations are called by tool names that it does not list."""

    label = "mcp-openapi"

    def launch(self) -> Launch:
        program = (inputs.npm_package("mcp-openapi").parent / ".bin/mcp-openapi").resolve()
        options = ["--spec", self.spec, "--base-url", self.base_url, "--dynamic-discovery"]
        return ["node", program, *options], {}

    def details(self, operation: str) -> Reply:
        return self.client.call("get_tool_details", {"tool_name": self._name(operation)})

    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        return self.client.call(self._name(operation), arguments)

    def _name(self, operation: str) -> str:
        return _slug(re.sub(r"([a-z])([A-Z])", r"\1_\2", self._id(operation)))[:64]

    def _hits(self, text: str) -> list[str]:
        return [self._endpoint(hit["name"]) for hit in json.loads(text).get("results", [])]

    def _endpoint(self, name: str) -> str:
        reply = self.client.call("get_tool_details", {"tool_name": name})
        found = None if reply.is_error else json.loads(reply.text).get("endpoint")
        return f"{found['method'].upper()} {found['path']}" if found else name


class FastMcp(Peer):
    """In code mode: search, get_schema and a sandboxed execute."""

    label = "FastMCP"
    search_tool = "search"

    def launch(self) -> Launch:
        return fastmcp_launch(self.spec, self.base_url, self.folder / "names.json")

    def details(self, operation: str) -> Reply:
        return self.client.call("get_schema", {"tools": [self._names.get(operation, operation)]})

    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        code = f"await call_tool({self._names.get(operation)!r}, {arguments!r})"
        if pick:
            paths = ("".join(f"[{key!r}]" for key in field.split(".")) for field in pick.fields)
            row = ", ".join(f"r{path}" for path in paths)
            code = f"[[{row}] for r in ({code})[{pick.rows or 'result'!r}]]"
        return self.client.call("execute", {"code": f"return {code}"})

    @cached_property
    def _operations(self) -> dict[str, str]:
        return json.loads((self.folder / "names.json").read_bytes())

    @cached_property
    def _names(self) -> dict[str, str]:
        return {operation: name for name, operation in self._operations.items()}

    def _hits(self, text: str) -> list[str]:
        names = re.findall(r"^- (\w+)(?::|$)", text, re.MULTILINE)
        return [self._operations[name] for name in names if name in self._operations]


def fastmcp_launch(*arguments: str | Path) -> Launch:
    script = Path(__file__).resolve().with_name("fastmcp_server.py")
    argv = [inputs.peer_programs("fastmcp") / "python", "-P", script, *arguments]
    return argv, {"FASTMCP_CHECK_FOR_UPDATES": "off"}


class Mcpify(Peer):
    label = "mcpify"
    search_tool = "mcpify_search_tools"

    def launch(self) -> Launch:
        program = inputs.peer_programs("mcpify") / "mcpify"
        return [program, "serve", self.spec, "--base-url", self.base_url, "--lazy"], {}

    def details(self, operation: str) -> Reply:
        return self.client.call("mcpify_get_tool_schema", {"name": self._name(operation)})

    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        call = {"name": self._name(operation), "arguments": arguments}
        reply = self.client.call("mcpify_call_tool", call)
        if reply.is_error and "argument 'body'" in reply.text and "body" not in arguments:
            return self.invoke(operation, arguments | {"body": ""})
        return reply

    def _name(self, operation: str) -> str:
        return _slug(self._id(operation) or re.sub(r"[{}]", "", operation))

    def _hits(self, text: str) -> list[str]:
        return [f"{hit['method']} {hit['path']}" for hit in json.loads(text.partition("\n")[2])]


class UniversalConnector(Peer):
    """Its search_catalog tool goes online, so it is never called."""

    label = "universal-connector"

    def launch(self) -> Launch:
        apis = {"apis": [{"name": "api", "spec": str(self.spec), "base_url": self.base_url}]}
        (config := self.folder / "apis.yaml").write_text(json.dumps(apis), encoding="utf-8")
        return [inputs.peer_programs("universal-connector") / "universal-connector-mcp"], {
            "UCMCP_APIS_CONFIG": str(config),
            "UCMCP_ALLOWED_HOSTS": "127.0.0.1",  # its documented setting for a local API
            "UCMCP_STATE_FILE": "off",
        }

    def details(self, operation: str) -> Reply:
        return self.client.call("get_operation", {"operation_id": self._name(operation)})

    def invoke(self, operation: str, arguments: dict[str, Any], pick: Pick | None = None) -> Reply:
        # Without `fresh`, a repeated call would time its cache.
        call = {"operation_id": self._name(operation), "params": arguments, "fresh": True}
        if pick:
            call["extract"] = [f"{pick.rows}.*.{field}".lstrip(".") for field in pick.fields]
        return self.client.call("execute", call)

    def _name(self, operation: str) -> str:
        method, path = operation.split(" ", 1)
        fallback = f"{method.lower()}_{re.sub(r'[^A-Za-z0-9]', '_', path).strip('_')}"
        return f"api.{self._id(operation) or fallback}"

    def _hits(self, text: str) -> list[str]:
        hits, decoder = [], json.JSONDecoder()
        while text := text.lstrip():  # it gives one JSON value after another
            hit, end = decoder.raw_decode(text)
            text = text[end:]
            with suppress(KeyError):
                hits.append(f"{hit['method'].upper()} {hit['path']}")
        return hits


PEERS = (Opdex, OpdexEager, McpOpenapi, FastMcp, Mcpify, UniversalConnector)
