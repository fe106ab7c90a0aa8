"""A JSON Schema of the YAML format, for text editors to complete and check schema files with."""

from typing import Any

from dataval.rules.column import COLUMN_RULES
from dataval.schema.model import Schema

_SCALARS = ["string", "number", "boolean"]


def json_schema() -> dict[str, Any]:
    schema = Schema.model_json_schema()
    definitions = schema["$defs"]
    for key, kind in COLUMN_RULES.items():
        long_form = definitions[kind.__name__]
        long_form["required"] = ["value"]
        forms = [long_form["properties"]["value"], {"$ref": f"#/$defs/{kind.__name__}"}]
        definitions["Column"]["properties"][key] = {"anyOf": forms, "description": kind.__doc__}
    del definitions["TableSchema"]["properties"]["tables"]
    definitions["TableSchema"]["required"], schema["oneOf"] = (
        ["schema"],
        [{"required": ["schema"]}, {"required": ["tables"]}],
    )
    for columns in (table["properties"]["schema"] for table in (schema, definitions["TableSchema"])):
        columns["additionalProperties"] = {"anyOf": [columns["additionalProperties"], {"type": "null"}]}
    loosened: dict[str, Any] = _loosened(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **loosened, "title": "dataval schema"}


def _loosened(node: Any) -> Any:
    """To an editor, unquoted 5 and true are not text, while to dataval every scalar is."""
    if isinstance(node, list):
        return list(map(_loosened, node))
    if not isinstance(node, dict):
        return node
    loosened = {key: _loosened(value) for key, value in node.items()}
    return loosened | {"type": _SCALARS} if node.get("type") == "string" and "enum" not in node else loosened
