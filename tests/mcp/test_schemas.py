"""Schemas hold only what the function calling of OpenAI, Anthropic and Gemini takes."""

import re

import jsonschema
from drf_spectacular.generators import SchemaGenerator

from memory.mcp.profiles import ALL, CORE

# Gemini's Schema is the narrowest of the three. Only its form on Vertex AI has additionalProperties.
PORTABLE = {"type", "description", "enum", "default", "format", "properties", "required", "items", "anyOf"}
PORTABLE |= {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "additionalProperties"}
ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}
KEYWORDS = {*jsonschema.Draft202012Validator.VALIDATORS, *ANNOTATIONS, "discriminator"}


def parts(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *schema.get("oneOf", [])]
    for part in [*inner, schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(part, dict):
            yield from parts(part)


def test_every_tools_schema_is_portable():
    for tool in [offer.tool for offer in [*ALL.offers.values(), *CORE.offers.values()]]:
        assert re.fullmatch("[a-z_]{1,64}", tool.name)
        assert 40 < len(tool.description) <= 1024, tool.name
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert (tool.input_schema["type"], "anyOf" in tool.input_schema) == ("object", False)
        for part in parts(tool.input_schema):
            assert part.keys() <= PORTABLE, (tool.name, part)
            assert "anyOf" in part or isinstance(part.get("type"), str), (tool.name, part)
            assert ("items" in part) == (part.get("type") == "array"), (tool.name, part)
            assert part.get("format", "date-time") == "date-time", (tool.name, part)
            assert all(isinstance(word, str) and word for word in part.get("enum", [])), (tool.name, part)
            assert set(part.get("required", [])) <= set(part.get("properties", {})), (tool.name, part)


def test_bounds_are_kept_under_their_proper_names():
    schemas = {name: offer.tool.input_schema["properties"] for name, offer in ALL.offers.items()}
    limit = schemas["export_audit_trail"]["limit"]
    assert (limit["minimum"], limit["maximum"], schemas["recall_memories"]["limit"]["maximum"]) == (1, 1000, 1000)
    assert schemas["check_trade"]["lot_size"] == {"type": "number", "minimum": 0, "description": "Above 0."}


def test_the_openapi_schema_holds_only_keywords():
    document = SchemaGenerator().get_schema(public=True)
    for name, schema in document["components"]["schemas"].items():
        for part in parts(schema):
            assert (part.keys() - KEYWORDS, part.get("items") == {}) == (set(), False), name
    bounds = {one["name"]: one["schema"] for one in document["paths"]["/audit/export"]["get"]["parameters"]}
    assert bounds["limit"]["minimum"] == 1
