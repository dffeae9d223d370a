"""Short ways to write the JSON Schema that both the OpenAPI and the discovery document are made of."""

from typing import Any

type Schema = dict[str, Any]


def field(kind: str | list[str], description: str, **rules: Any) -> Schema:
    return {"type": kind, "description": description, **rules}


def record(description: str, /, **properties: Schema) -> Schema:
    return field("object", description, properties=properties)


def ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
