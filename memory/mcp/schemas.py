"""A tool's input schema, in the part of JSON Schema that the common model APIs all take."""

from functools import cache
from typing import Any

from memory.operations import writes
from memory.operations.base import Operation

KEY = "idempotency_key"

# The server still checks these, and says so when one is broken.
_SELDOM_NEEDED = ("maxLength", "maxItems", "additionalProperties")


def takes_any(operation: Operation) -> bool:
    return operation is writes.record_event


@cache
def input_schema(operation: Operation) -> dict[str, Any]:
    schema = operation.schema.model_json_schema()
    plain = _plain(schema, schema.get("$defs", {}))
    if operation.keyed:
        plain["properties"][KEY] = {
            "type": "string",
            "description": "Any new id. A retry with it records nothing twice.",
        }
    # Some clients refuse anyOf at the top of a schema.
    required = plain.get("required", []) + [name for one in plain.get("anyOf", [])[:1] for name in one["required"]]
    return {
        "type": "object",
        "properties": plain["properties"],
        "required": required,
        "additionalProperties": takes_any(operation),
    }


def narrowed(schema: dict[str, Any], listed: list[str], defaults: dict[str, Any]) -> dict[str, Any]:
    """With only the required and the `listed` properties, and open to the others."""
    narrow = {name: part for name, part in schema.items() if name not in _SELDOM_NEEDED}
    if narrow.get("default") in ("", [], {}):
        del narrow["default"]
    if "items" in narrow:
        narrow["items"] = narrowed(narrow["items"], listed, {})
    if "properties" not in narrow:
        return narrow
    properties = {}
    for name, part in narrow["properties"].items():
        if name in listed or name in narrow.get("required", []):
            inner = [one.removeprefix(f"{name}.") for one in listed if one.startswith(f"{name}.")]
            properties[name] = narrowed(part, inner, {})
            if name in defaults:
                properties[name]["default"] = defaults[name]
    return narrow | {"properties": properties}


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references, titles and nulls, which cost a model tokens and which some clients cannot read."""
    plain = {name: part for name, part in schema.items() if name not in ("title", "$defs", "$ref") and part is not None}
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]] | plain, definitions)
    if "anyOf" in plain:
        # Null only means left out. Decimal strings are taken, but a model does better with one type.
        options = [one for one in plain.pop("anyOf") if one.get("type") != "null" and one.get("format") != "decimal"]
        if len(options) == 1:
            return _plain(options[0] | plain, definitions)
        plain["anyOf"] = [_plain(one, definitions) for one in options]
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {name: _plain(part, definitions) for name, part in plain["properties"].items()}
    if "exclusiveMinimum" in plain:
        # Gemini refuses the whole request for this keyword.
        plain["minimum"] = plain.pop("exclusiveMinimum")
        plain["description"] = f"{plain.get('description', '')} Above {plain['minimum']}.".lstrip()
    if plain.get("type") == "number" and "default" in plain:
        plain["default"] = float(plain["default"])
    return plain
