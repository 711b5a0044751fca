"""schemathesis makes valid and invalid requests from our schema. No reply may be a 500, or outside that schema."""

import os
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support import fill

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", 3))  # for each route, valid and again invalid
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


@pytest.fixture
def application(db, monkeypatch):
    """As with Django's test client, a request must not close the test's connection."""
    monkeypatch.setattr(connections["default"], "close_if_unusable_or_obsolete", lambda: None)
    return get_wsgi_application()


@pytest.mark.slow
def test_no_generated_request_gets_a_reply_outside_the_schema(application, assistant, feed):
    assistant.trade(10, stop=1990)
    assistant.remember(-5)
    assistant.decide()
    feed.fills(fill(1, "buy", 1, 10))
    schema = schemathesis.openapi.from_dict(assistant.get("/api/schema/"))
    schema.app = application
    failures = []

    def send(case):
        agent = feed if case.path in ("/trade/record_fills", "/trade/record_cash", "/prices/record") else assistant
        try:
            case.call_and_validate(headers={"Authorization": f"Bearer {agent.token}"}, checks=CHECKS)
        except schemathesis.errors.FailureGroup as failure:
            failures.append(failure)

    options = settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for found in schema.get_all_operations():
        for mode in schemathesis.GenerationMode:
            with suppress(Unsatisfiable, SkipTest):  # a route that takes nothing has no invalid request
                options(given(case=found.ok().as_strategy(generation_mode=mode))(send))()
    if failures:
        raise BaseExceptionGroup("Replies outside the schema", failures)
