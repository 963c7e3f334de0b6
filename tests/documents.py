"""Pieces of OpenAPI documents."""


def record(*names, **schemas):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names} | schemas}


def listing(schema):
    return {"type": "array", "items": schema}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def parameter(name, place="query", schema=None, **more):
    return {"name": name, "in": place, "schema": schema or {"type": "string"}, **more}


def operation(id=None, gives=None, *parameters, takes=None, **more):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

    said = {"operationId": id, "parameters": parameters, "requestBody": takes and content(takes)}
    responses = {"200": content(gives) if gives else {"description": "OK"}}
    return {key: value for key, value in said.items() if value} | {"responses": responses} | more


def document(paths, schemas=None, **more):
    head = {"openapi": "3.1.0", "info": {"title": "Shop API"}}
    return head | {"paths": paths, "components": {"schemas": schemas or {}}} | more
