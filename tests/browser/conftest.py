import time
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.real_program import TIMEOUT, Installation
from tests.support import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=20_000)


# By module, because Django refuses queries in a thread where Playwright's event loop is running.
@pytest.fixture(scope="module")
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="session")
def seeded(tmp_path_factory, migrated):
    """The sample account is written once, and each module gets a copy."""
    with Installation(tmp_path_factory.mktemp("seeded"), copy_of=migrated) as installation:
        with installation.serving("--demo") as server:
            wait_for_the_jobs(server)
        yield installation


def wait_for_the_jobs(server):
    """The server scores the sample and reflects on it once it has started."""
    browser, deadline = build_opener(ProxyHandler({}), HTTPCookieProcessor()), time.monotonic() + TIMEOUT

    def read(url):
        with browser.open(url, timeout=TIMEOUT) as response:
            return response.read().decode()

    read(server.link)
    for path, sign in [("/learned/methodologies/", "The interval is from"), ("/learned/reports/", 'href="/reports/')]:
        while sign not in read(server.url + path):
            assert time.monotonic() < deadline, f"{path} never showed {sign}"
            time.sleep(1)


@pytest.fixture(scope="module")
def demo(chromium, tmp_path_factory, seeded):
    """`serve --demo`, and the cookies of someone who followed the link that it printed."""
    home = tmp_path_factory.mktemp("home")
    with Installation(home, copy_of=seeded) as installation, installation.serving("--demo") as server:
        with chromium.new_context() as context:
            context.new_page().goto(server.link)
            server.signed_in = context.storage_state()
        server.installation = installation
        yield server


@pytest.fixture
def visit(chromium, demo):
    """Opens pages. Any console error, or request to another host, fails the test."""
    faults, contexts = [], []

    def guard(route):
        if route.request.url.startswith(f"{demo.url}/"):
            route.continue_()
        else:
            faults.append(f"a request to {route.request.url}")
            route.abort()

    def open_page(path, **options):
        contexts.append(chromium.new_context(**{"base_url": demo.url, "storage_state": demo.signed_in} | options))
        page = contexts[-1].new_page()
        page.route("**/*", guard)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
