"""Makes the README's picture from a new demo: `make screenshot`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.real_program import Installation


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        Installation(Path(home)) as installation,
        installation.serving("--demo") as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 1068})
        for command in ("evaluate", "verify"):
            installation.run(command, "--account", "demo")
        page.goto(server.link)
        page.goto(f"{server.url}/learned/")
        page.locator("[data-chart=growth] .point").first.wait_for()
        page.screenshot(path=Path(__file__).with_name("learned.png"))


if __name__ == "__main__":
    main()
