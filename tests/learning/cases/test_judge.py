import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO

import pytest
from django.core.management import call_command

from audit import clock
from memory.jobs.registry import reflecting
from memory.jobs.scheduler import Scheduler
from memory.models import JobState, RoleCase
from memory.patience import asked_wait
from tests.support import text_of

HANG = object()


def saying(content):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}).encode()


GOOD = saying(
    '<think>{"cause": "variance"}</think>So:\n```json\n{"cause": "Outside event", "explanation": "<i>CPI"}```'
)


@pytest.fixture
def judge(settings, monkeypatch):
    """Set its `answer` and `retry_after`, and read what it was `asked`. It refuses any case that says Poison."""
    monkeypatch.setattr("memory.learning.cases.judge_queue._pauses", {})
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append((self.path, self.headers, body))
            if server.answer is HANG:
                released.wait()
                return
            status, answer = (400, b"filtered") if "Poison" in str(body) else server.answer
            if "response_format" in body and server.answer_to_schema:
                status, answer = server.answer_to_schema
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answer, server.answer_to_schema, server.retry_after = [], GOOD, None, None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        settings.JUDGE_URL = f"http://127.0.0.1:{server.server_port}/v1/"
        settings.JUDGE_MODEL, settings.JUDGE_KEY = "small-model", "secret"
        yield server
        released.set()
        server.shutdown()


def reflect():
    call_command("reflect", "daily", stdout=StringIO(), stderr=StringIO())


def turn(moment):
    """A turn of the job, with only what is stored to go by. It returns the job's error."""
    scheduler = Scheduler()
    with clock.stopped_at(moment):
        scheduler.run(reflecting)
    scheduler.save()
    state = JobState.objects.get(job="Reflecting", account_name="default")
    return state.error if state.is_failing else ""


def cause_of(trade_id):
    return RoleCase.objects.current().get(key=trade_id).cause


def test_a_verdict_is_a_later_fact_under_the_models_name_and_changes_no_result(desk, assistant, manual, judge, browse):
    trade_id = manual()
    assistant.post("/reflect/run_daily")
    before, size = assistant.activity(), desk.size
    assert judge.asked == []  # no request waits for a model
    reflect()
    reflect()
    ((path, headers, body),) = judge.asked
    assert (path, headers["Authorization"], body["model"]) == ("/v1/chat/completions", "Bearer secret", "small-model")
    assert headers["User-Agent"].startswith("TradingMemory/")
    assert "api-key" not in headers
    assert "Zebra lesson." in body["messages"][1]["content"]
    (entry,) = desk.entries()[size:]
    assert (entry.kind, entry.body["cause"], entry.body["model"]) == ("case.judged", "outside_event", "small-model")
    assert assistant.activity() == before
    assert "<i>CPI Judged by the model small-model." in text_of(browse.get(f"/trades/default/{trade_id}/"))


@pytest.mark.parametrize(
    "answer",
    [
        HANG,
        (500, b"down"),
        (307, b""),
        (200, b"<html>\xff"),
        (200, b"[]"),
        saying(None),
        saying("Bad luck, I think."),
        saying('{"cause": "astrology"}'),
        saying('{"cause": "variance", "explanation": "\\u0000"}'),
    ],
)
def test_a_timeout_or_junk_loses_nothing_and_the_case_is_judged_later(settings, manual, judge, answer):
    manual()
    judge.answer, settings.JUDGE_TIMEOUT = answer, 0.2
    reflect()
    assert RoleCase.objects.current().get().cause == ""
    judge.answer, settings.JUDGE_TIMEOUT = GOOD, 60
    reflect()
    assert RoleCase.objects.current().get().cause == "outside_event"


def test_nothing_is_sent_while_role_memory_is_off(settings, assistant, manual, judge):
    manual()
    assistant.post("/reflect/run_daily")
    settings.ROLE_MEMORY_MODE = "off"
    reflect()
    assert judge.asked == []


def test_content_may_be_a_list_of_parts_whose_thinking_does_not_count(manual, judge):
    trade_id = manual()
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"cause": "variance"}'}]}
    halves = [{"type": "text", "text": text} for text in ('{"cause": "missing', '_data", "explanation": "CPI"}')]
    judge.answer = saying([*halves, thinking, {"type": "reasoning", "text": '{"cause": "variance"}'}])
    reflect()
    assert cause_of(trade_id) == "missing_data"


def test_a_model_that_rambles_is_held_to_a_schema_if_its_endpoint_takes_one(manual, judge, caplog):
    trade_id = manual()
    judge.answer, judge.answer_to_schema = saying('{"cause": "Long BTC-PERP"}'), (400, b"no response_format here")
    reflect()
    assert "Long BTC-PERP" in caplog.text
    assert "no response_format here" in caplog.text
    judge.answer_to_schema = saying('{"cause": "logic_error", "explanation": "One or two sentences"}')
    reflect()
    plain, held = (body for _, _, body in judge.asked[2:])
    assert set(plain) == {"model", "messages"}
    causes = held["response_format"]["json_schema"]["schema"]["properties"]["cause"]["enum"]
    assert causes == ["logic_error", "missing_data", "outside_event", "variance"]
    case = RoleCase.objects.current().get(key=trade_id)
    assert (case.cause, case.explanation) == ("logic_error", "")  # it only copied the prompt's example


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_gets_its_query_and_its_key(settings, manual, judge, ending):
    trade_id = manual()
    query = "?api-version=2024-10-21&route=a%2Fb/"
    settings.JUDGE_URL = f"http://127.0.0.1:{judge.server_port}/openai/deployments/mine{ending}{query}"
    reflect()
    ((path, headers, _),) = judge.asked
    assert (path, headers["api-key"]) == (f"/openai/deployments/mine/chat/completions{query}", "secret")
    assert cause_of(trade_id) == "outside_event"


@pytest.mark.parametrize("status", [200, 401])
def test_the_log_has_the_start_of_an_errors_body_on_one_line_and_no_secret(settings, manual, judge, caplog, status):
    manual()
    settings.JUDGE_KEY = "sk-one/two"
    settings.JUDGE_URL += "?code=three%2Bfour-five"
    echoed = rb"sk-one/two sk-one\/two three%2Bfour-five three+four-five"
    judge.answer = status, b"No such\n\x1bmodel for " + echoed + b" x" * 5000
    reflect()
    (line,) = [record.getMessage() for record in caplog.records if "no verdict" in record.getMessage()]
    assert "No such model for [hidden] [hidden] [hidden] [hidden] x x" in line
    assert len(line) < 700


def test_a_key_that_no_header_can_hold_is_not_logged(settings, manual, judge, caplog):
    manual()
    settings.JUDGE_KEY = "sk-one\ntwo"
    reflect()
    assert "TRADEMEMORY_JUDGE_KEY" in caplog.text
    assert "sk-one" not in caplog.text


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [(429, "900", 900), (503, "Wed, 18 Mar 2026 12:20:00 GMT", 1200), (429, "9" * 400, 86_400)],
    ids=["seconds", "date", "bounded"],
)
def test_nothing_is_asked_until_retry_after_has_passed(noon, manual, judge, monkeypatch, status, retry_after, seconds):
    trades = [manual(), manual()]
    judge.answer, judge.retry_after = (status, b"slow down"), retry_after
    turn(noon)
    judge.answer, judge.retry_after = GOOD, None
    monkeypatch.setattr("memory.learning.cases.judge_queue._pauses", {})  # as after a restart
    reflect()
    assert "asked us to wait" in turn(noon + timedelta(seconds=seconds - 1))
    assert len(judge.asked) == 1
    assert turn(noon + timedelta(seconds=seconds)) == ""
    assert [cause_of(one) for one in trades] == ["outside_event"] * 2


@pytest.mark.anywhere
def test_retry_after_is_read_in_each_of_its_forms_and_junk_is_no_wait(noon):
    dates = ["Wed, 18 Mar 2026 12:01:00 GMT", "Wednesday, 18-Mar-26 12:01:00 GMT", "Wed Mar 18 12:01:00 2026"]
    assert [asked_wait(one) for one in ["60", *dates]] == [60] * 4
    junk = [None, "", "-5", "soon", "Wed, 18 Mar 2026 11:00:00 GMT", "Wed, 18 Mar 99999 12:01:00 GMT"]
    assert [asked_wait(one) for one in junk] == [None] * 6


def test_retry_after_also_holds_for_a_cursor_that_never_heard_it_as_another_accounts(noon, manual, judge):
    manual()
    judge.answer, judge.retry_after = (429, b""), "900"
    turn(noon)
    JobState.objects.all().delete()
    assert "until 2026-03-18 12:15:00 UTC" in turn(noon)
    assert len(judge.asked) == 1


def test_a_case_that_keeps_failing_waits_twice_as_long_each_time_until_the_model_changes(noon, settings, manual, judge):
    manual("Poison.")
    asked_at = []
    for minutes in range(0, 80, 5):
        assert "no verdict on 1 of" in turn(noon + timedelta(minutes=minutes))
        asked_at += [minutes] * (len(judge.asked) - len(asked_at))
    assert asked_at == [0, 5, 15, 35, 75]
    settings.JUDGE_MODEL = "larger-model"
    turn(noon + timedelta(minutes=76))
    assert len(judge.asked) == 6


def test_failing_cases_do_not_starve_an_older_one_from_one_command_to_the_next(noon, manual, judge):
    older = manual()
    with clock.stopped_at(noon + timedelta(minutes=1)):
        for _ in range(3):
            manual("Poison.")
    reflect()
    assert (len(judge.asked), cause_of(older)) == (3, "")
    reflect()
    assert "Zebra" in str(judge.asked[3])
    assert cause_of(older) == "outside_event"


def test_a_refused_key_costs_one_request_a_turn_and_puts_no_case_off(noon, manual, judge):
    trades = [manual(), manual()]
    judge.answer = 401, b"bad key"
    for _ in range(5):
        turn(noon)
    assert len(judge.asked) == 5
    judge.answer = GOOD
    assert turn(noon) == ""
    assert [cause_of(one) for one in trades] == ["outside_event"] * 2
    assert JobState.objects.get(account_name="default").cursor["judge"]["tried"] == {}
