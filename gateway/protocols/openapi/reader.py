"""Reads an OpenAPI or Swagger document into operations."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gateway.errors import SourceError
from gateway.model.operation import ApiInfo, Description, Operation, SecurityScheme
from gateway.protocols import Fetch
from gateway.protocols.openapi.azure import Azure
from gateway.protocols.openapi.inputs import Inputs, Node, is_true
from gateway.protocols.openapi.outputs import Outputs
from gateway.protocols.openapi.references import References
from gateway.schema.shapes import lenient

_METHODS = frozenset({"get", "put", "post", "delete", "patch", "head", "options", "trace", "query"})


def check(root: Any) -> None:
    """Raises SourceError unless the document is one that `read_with` takes."""
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger", "paths"}:
        raise SourceError("it has no `openapi` or `swagger` key, so it is not an API description")
    version = _version(root)
    if not version.startswith(("2", "3")):
        raise SourceError(f"version {version} is not supported; use Swagger 2.0 or OpenAPI 3")


def read(root: Node, url: str, fetch: Fetch) -> Description:
    """As `read_with`, for a document that opdex itself has put together."""
    references = References(url, fetch)
    references.add_main(root, b"")
    return read_with(root, references)


def read_with(root: Node, references: References) -> Description:
    """A broken operation becomes a warning. Raises SourceError if the whole is unusable."""
    return _Reader(root, references).read(_version(root))


def _version(root: Node) -> str:
    return str(root.get("openapi") or root.get("swagger") or "3.0")


class _Reader:
    def __init__(self, root: Node, references: References) -> None:
        self._root = root
        self._references = references
        self._inputs = Inputs(root, references)
        self._outputs = Outputs(root, references)
        self._azure = Azure(root, references)
        self._warnings: list[str] = []
        self._variables: dict[str, dict[str, str]] = {}

    def read(self, version: str) -> Description:
        operations = []
        for method, path, item, node in self._declared():
            try:
                operations.append(self._operation(method, path, item, node))
            except SourceError as error:
                self._warnings.append(f"skipped {method} {path}: {error}")
            except RecursionError:
                self._warnings.append(f"skipped {method} {path}: it is nested too deeply to read")
        about = lenient(dict, self._root.get("info"))
        with_token = sum(map(self._takes_token, operations))
        info = ApiInfo(
            protocol="openapi",
            title=str(about.get("title") or ""),
            version=str(about.get("version") or ""),
            description=lenient(str, about.get("description")),
            servers=self._servers(self._root) or self._swagger_servers(),
            other_servers=tuple(sorted({url for op in operations for url in op.servers})),
            server_variables=self._variables,
            schemes=self._schemes(),
            ref_siblings_apply=not version.startswith(("2", "3.0")),
            token_is_common=with_token >= max(3, len(operations) / 2),
            takes_if_match=any(map(_takes_if_match, operations)),
        )
        return Description(info, operations, self._references.resolve, self._warnings)

    def _declared(self) -> Iterator[tuple[str, str, Node, Any]]:
        paths = self._references.follow(self._root.get("paths") or {}, "`paths`")
        for path, node in (paths | lenient(dict, self._root.get("x-ms-paths"))).items():
            if path.startswith("x-") or node is None:
                continue
            try:
                item = self._references.follow(node, "it") | node
            except SourceError as error:
                self._warnings.append(f"skipped {path}: {error}")
                continue
            # Without the slash, a path could run on into the server's host name.
            path = path if path.startswith("/") else f"/{path}"
            standard = {key.upper(): op for key, op in item.items() if key.lower() in _METHODS}
            for method, op in (standard | lenient(dict, item.get("additionalOperations"))).items():
                yield method, path, item, op

    def _operation(self, method: str, path: str, item: Node, node: Any) -> Operation:
        if not (method.isascii() and method.replace("-", "").isalpha()):
            raise SourceError("that is not an HTTP method")
        node = self._references.follow(node, "it")
        parameters, body = self._inputs.read(path, item, node)
        responses = self._outputs.read(node)
        identifier = str(node.get("operationId") or "")
        summary = lenient(str, node.get("summary") or item.get("summary"))
        description = lenient(str, node.get("description") or item.get("description"))
        security = lenient(list, node.get("security", self._root.get("security")))
        operation = Operation(
            method=method,
            path=path,
            id=identifier,
            summary=summary,
            description=description,
            tags=tuple(str(tag) for tag in lenient(list, node.get("tags")) if tag),
            deprecated=is_true(node.get("deprecated")),
            parameters=tuple(parameters),
            body=body,
            response=responses.success,
            response_types=responses.types,
            response_headers=responses.headers,
            error=responses.error,
            servers=self._servers(node) or self._servers(item),
            security=tuple(
                {name: tuple(map(str, lenient(list, scopes))) for name, scopes in choice.items()}
                for choice in security
                if isinstance(choice, dict)
            ),
        )
        return self._azure.applied(operation, node)

    def _takes_token(self, operation: Operation) -> bool:
        if any(p.name == "token" and p.location != "path" for p in operation.parameters):
            return True
        schema = operation.body.media[0].schema if operation.body else {}
        return "token" in lenient(dict, schema.get("properties"))

    def _servers(self, owner: Node) -> tuple[str, ...]:
        urls = []
        for server in lenient(list, owner.get("servers")):
            server = {"url": server} if isinstance(server, str) else lenient(dict, server)
            if url := lenient(str, server.get("url")).strip():
                urls.append(url)
                for name, variable in lenient(dict, server.get("variables")).items():
                    if (default := lenient(dict, variable).get("default")) is not None:
                        self._variables.setdefault(url, {})[name] = str(default)
        return tuple(urls)

    def _swagger_servers(self) -> tuple[str, ...]:
        template, defaults = self._azure.server()
        if template:
            self._variables[template] = defaults
            return (template,)
        host = lenient(str, self._root.get("host"))
        base = "/" + lenient(str, self._root.get("basePath")).lstrip("/")
        if not host or "://" in host:
            return (host.rstrip("/") + base,)
        listed = lenient(list, self._root.get("schemes"))
        schemes = [scheme for scheme in ("https", "http") if scheme in listed]
        return tuple(f"{scheme}://{host}{base}" for scheme in schemes) or (f"//{host}{base}",)

    def _schemes(self) -> dict[str, SecurityScheme]:
        components = lenient(dict, self._root.get("components"))
        nodes = components.get("securitySchemes") or self._root.get("securityDefinitions")
        schemes = {}
        for name, node in lenient(dict, nodes).items():
            with suppress(SourceError):
                schemes[name] = _scheme(self._references.follow(node, name))
        return schemes


def _takes_if_match(operation: Operation) -> bool:
    if operation.method in ("GET", "HEAD"):
        return False
    return any(p.name.lower() in ("if-match", "ifmatch", "etag") for p in operation.parameters)


def _scheme(node: Node) -> SecurityScheme:
    kind = str(node.get("scheme") if node.get("type") == "http" else node.get("type")).lower()
    flows = [lenient(dict, flow) for flow in lenient(dict, node.get("flows")).values()]

    def address(key: str) -> str:
        return next((lenient(str, flow[key]) for flow in (node, *flows) if flow.get(key)), "")

    return SecurityScheme(
        kind={"apikey": "api-key", "openidconnect": "oauth2"}.get(kind, kind),
        name=lenient(str, node.get("name")),
        location=lenient(str, node.get("in")),
        token_url=address("tokenUrl"),
        authorization_url=address("authorizationUrl"),
        device_url=address("deviceAuthorizationUrl"),
    )
