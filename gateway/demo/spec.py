"""The sample API's OpenAPI document."""

from typing import Any

from gateway.demo.resources import RESOURCES, Resource

Node = dict[str, Any]
PAGE_SIZE = 20


def document() -> Node:
    paths: Node = {}
    for resource in RESOURCES:
        paths |= _paths(resource)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sample Shop", "version": "1.0"},
        "servers": [{"url": "/v1"}],
        "paths": paths,
        "components": {"schemas": {resource.singular: _record(resource) for resource in RESOURCES}},
    }


def _record(resource: Resource) -> Node:
    own = {"id": {"type": "integer", "readOnly": True}}
    return {
        "type": "object",
        "properties": own | resource.properties,
        "required": resource.required,
    }


def _paths(resource: Resource) -> Node:
    one, many = resource.singular, resource.plural
    record = {"$ref": f"#/components/schemas/{one}"}
    noun = one.replace("_", " ")
    a_noun = f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"

    def operation(name: str, summary: str, result: Node | None, **more: Any) -> Node:
        response = {"200": {"description": "Done", "content": _json(result)}} if result else {}
        return {
            "operationId": name,
            "summary": summary,
            "description": f"{a_noun.capitalize()} is {resource.meaning}.",
            "tags": [resource.tag],
            "responses": response or {"204": {"description": "Done"}},
            **more,
        }

    filters = {k: v for k, v in resource.properties.items() if "enum" in v or k.endswith("_id")}
    filters["page"] = {"type": "integer", "default": 1}
    filters["per_page"] = {"type": "integer", "default": PAGE_SIZE}
    query = [{"name": name, "in": "query", "schema": schema} for name, schema in filters.items()]
    by_id = [{"name": f"{one}_id", "in": "path", "required": True, "schema": {"type": "integer"}}]
    whole = {"required": True, "content": _json(record)}
    changes = {
        "required": True,
        "content": _json({"type": "object", "properties": resource.properties}),
    }
    rows = {"type": "array", "items": record}
    item = f"/{many}/{{{one}_id}}"
    paths: Node = {
        f"/{many}": {
            "get": operation(
                f"list_{many}", f"List {many.replace('_', ' ')}", rows, parameters=query
            ),
            "post": operation(f"create_{one}", f"Create {a_noun}", record, requestBody=whole),
        },
        item: {
            "parameters": by_id,
            "get": operation(f"get_{one}", f"Get {a_noun}", record),
            "patch": operation(f"update_{one}", f"Update {a_noun}", record, requestBody=changes),
            "delete": operation(f"delete_{one}", f"Delete {a_noun}", None),
        },
    }
    for verb, _ in resource.actions:
        action = operation(f"{verb}_{one}", f"{verb.capitalize()} {a_noun}", record)
        paths[f"{item}/{verb}"] = {"parameters": by_id, "post": action}
    return paths


def _json(schema: Node | None) -> Node:
    return {"application/json": {"schema": schema}}
