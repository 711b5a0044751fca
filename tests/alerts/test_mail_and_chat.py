import pytest
from django.core.management import CommandError

from memory.alerts.mail_and_chat import as_text, check
from memory.errors import Invalid
from memory.risk.halts import halt
from tests.alerts.conftest import SITE, serve
from tests.alerts.receiver import Mailbox, Receiver

REASON = "@everyone <!channel> <b>now</b> [here](https://bad.test) **a** _b_ `c` &#64;all\r\nBcc: x@bad.test"
AUDIT = f"{SITE}/audit/?account=default"


def test_a_chat_gets_plain_text_with_a_link(desk, run):
    with Receiver() as chat:
        added = run("alert", "add", "chat", "--url", chat.url.replace("http", "json"), "--json")
        halt(**desk.by_owner, agent="gold_bot", reason=REASON)
        serve()

    [sent] = [request.json for request in chat.requests]
    said, link = sent["message"].splitlines()
    assert (added["secret"], sent["title"], link) == (None, "default: Trading was halted", AUDIT)
    assert "owner halted the agent gold_bot: " in said
    assert "everyone" in said
    assert [mark for mark in ("@", "<", ">", "[", "*", "`", " _", "://", "&#") if mark in said] == []


def test_a_mail_has_no_header_or_tag_of_a_users(desk, run):
    with Mailbox() as mailbox:
        run("alert", "add", "mail", "--url", mailbox.url)
        halt(**desk.by_owner, reason=REASON)
        serve()

    [mail] = mailbox.mails
    assert (mail["Subject"], mail["Bcc"]) == ("default: Trading was halted", None)
    assert mailbox.recipients == ["<b@example.test>"]
    content = mail.get_body().get_content()
    assert AUDIT in content
    assert "<b>" not in content


def test_a_failure_names_the_status_and_never_the_address(run):
    with Receiver() as chat:
        chat.status = 403
        run("alert", "add", "chat", "--url", chat.url.replace("http://", "json://me:hunter2@") + "/t0ken")
        with pytest.raises(CommandError, match=r"not delivered. The service answered HTTP 403.$"):
            run("alert", "test", "chat")


def test_an_address_may_not_read_a_file_of_the_servers(tmp_path):
    (template := tmp_path / "template.json").write_text("{}")
    url = f"discord://{'1' * 18}/{'a' * 64}"  # it is only parsed
    check(url)
    with pytest.raises(Invalid):
        check(f"{url}?template={template}")


def test_ordinary_words_stay_as_they_are():
    words = "P&L of gold_bot in BTC/USD fell 5% (−1,200.50), über 限度"
    assert as_text(words) == words
