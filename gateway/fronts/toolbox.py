"""The gateway as named tools with JSON arguments, whichever transport carries them."""

from typing import Any

import msgspec

from gateway.catalog import names
from gateway.core import Gateway
from gateway.errors import ArgumentError
from gateway.model import jsons
from gateway.model.caller import Answer, Ask, Caller
from gateway.model.journal import Journal
from gateway.model.prose import shorten
from gateway.model.suggest import did_you_mean, some
from gateway.text.tools import READ_RESULT, Tool, discovery_tools, operation_tool

DISCOVERY_FROM = 100  # operations
_META = {tool.name: tool for tool in discovery_tools("", read_only=False)}
_CONTROLS = {"_select": str, "_pages": int, "_dry_run": bool}
_TYPES = {"string": str, "integer": int, "boolean": bool, "object": Any}


class Toolbox:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._is_discovery = gateway.config.dynamic_discovery
        self._subject: str | None = None

    def listed(self, caller: Caller) -> list[Tool]:
        """Without a catalog, these are the discovery tools, through which the failure is told."""
        catalog = self._gateway.loader.current
        if catalog and not self._discovers():
            members = ((api, at) for api, positions in catalog.scope(caller) for at in positions)
            tools = [operation_tool(api.hit(at), api.signature(at)) for api, at in members]
            return [*(self._unclashed(tool, caller) for tool in tools), READ_RESULT]
        self._is_discovery = True  # clients ignore changes to the list, so it never changes
        sources = [source for source in self._gateway.sources if caller.may_use(source.name)]
        if self._subject is None:
            only = next(iter(catalog.apis.values())) if catalog else None
            self._subject = only.title if only else "the API"
        is_several = len(self._gateway.sources) > 1
        subject = f"the APIs {some((s.name for s in sources), 8)}" if is_several else self._subject
        read_only = all("deny" in (source.config.writes, caller.writes) for source in sources)
        return discovery_tools(subject, read_only=read_only)

    async def call(
        self, name: str, given: dict[str, Any], caller: Caller, ask: Ask | None, journal: Journal
    ) -> Answer:
        """Raises OpdexError. The catalog must have loaded."""
        gateway = self._gateway
        if name not in _META or self._is_operation(name):
            api, position = gateway.catalog.find(name, caller)
            own = api.signature(position).arguments
            types = {key: kind for key, kind in _CONTROLS.items() if key not in own}
            options = _typed({key: given[key] for key in given.keys() & types}, types)
            arguments = {key: value for key, value in given.items() if key not in types}
            options = {key.removeprefix("_"): value for key, value in options.items()}
            return await gateway.call(name, arguments, caller=caller, ask=ask, **options)
        options = _options(_META[name], given)
        match name:
            case "search_operations":
                return gateway.search(**options, caller=caller)
            case "list_by_tag":
                return gateway.tags(**options, caller=caller)
            case "get_tool_details":
                return gateway.details(options.pop("tool_name"), **options, caller=caller)
            case "run_script":
                return await gateway.run_script(**options, caller=caller, ask=ask, journal=journal)
            case "read_result":
                return await gateway.read_result(**options, caller=caller)
        target, reads_only = options.pop("tool_name"), name == "read_operation"
        return await gateway.call(target, **options, reads_only=reads_only, caller=caller, ask=ask)

    def _discovers(self) -> bool:
        if self._is_discovery is None:
            apis = self._gateway.catalog.apis.values()
            self._is_discovery = sum(len(api.positions) for api in apis) >= DISCOVERY_FROM
        return self._is_discovery

    def _is_operation(self, name: str) -> bool:
        """With one tool per operation, an operation may have a meta-tool's name."""
        if name == READ_RESULT.name or self._discovers():
            return False
        return any(api.named(name) for api in self._gateway.catalog.apis.values())

    def _unclashed(self, tool: Tool, caller: Caller) -> Tool:
        if tool.name != READ_RESULT.name:
            return tool
        api, position = self._gateway.catalog.find(tool.name, caller)
        name = f"{tool.name}_{names.suffix(api.entries[position].key)}"
        return msgspec.structs.replace(tool, name=name)


def _options(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    types = {name: _TYPES[part["type"]] for name, part in tool.input_schema["properties"].items()}
    for name, value in given.items():
        if name not in types and value is not None:
            inside = " An operation's own go inside `arguments`." * ("arguments" in types)
            hint = did_you_mean(name, types, 1) or f" It takes {some(types)}.{inside}"
            raise ArgumentError(f"{tool.name} has no argument {shorten(name, 60)}.{hint}")
    options = _typed(given, types)
    if missing := [name for name in tool.input_schema.get("required", ()) if name not in options]:
        raise ArgumentError(f"{tool.name} needs {missing[0]}.")
    return options


def _typed(given: dict[str, Any], types: dict[str, Any]) -> dict[str, Any]:
    """A null means "not given", and a number or flag may come as text."""
    options = {}
    for name, value in given.items():
        if value is None or (value == "" and types[name] is not str):
            continue
        is_number_for_text = types[name] is str and isinstance(value, int | float)
        try:
            text_or_value = jsons.as_text(value) if is_number_for_text else value
            options[name] = msgspec.convert(text_or_value, types[name], strict=False)
        except msgspec.ValidationError as error:
            raise ArgumentError(f"{name}: {error}.") from None
    return options
