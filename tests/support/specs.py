"""Short ways to write the specs that tests need."""


def spec(paths, **more):
    return {"openapi": "3.0.3", "info": {"title": "Test", "version": "1"}, "paths": paths, **more}


def op(name, *parameters, **more):
    return {"operationId": name, "parameters": list(parameters), **more}


def param(name, where="query", type="string", *, required=False, **schema):
    return {"name": name, "in": where, "required": required, "schema": {"type": type, **schema}}


def obj(required=(), **properties):
    parts = {k: {"type": v} if isinstance(v, str) else v for k, v in properties.items()}
    return {"type": "object", "properties": parts, "required": list(required)}


def body(schema, media="application/json", required=True):
    return {"required": required, "content": {media: {"schema": schema}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


ITEMS = spec(
    {
        "/items": {
            "get": op("listItems", param("q"), param("page", type="integer"), tags=["items"]),
            "post": op("createItem", requestBody=body(obj(name="string")), tags=["items"]),
        },
        "/items/{id}": {
            "get": op("getItem", tags=["items"]),
            "delete": op("deleteItem", tags=["items"]),
        },
        "/admin/users": {"get": op("listUsers", tags=["admin"])},
    }
)
