"""Build the wheel, install it alone in a new environment, and have it serve the demo from another folder."""

import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)  # noqa: S603


def install(folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    run(sys.executable, "-m", "venv", folder / "venv")
    [wheel] = folder.glob("*.whl")
    run(folder / "venv/bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", wheel)
    return folder / "venv/bin/tradememory"


def browse(link: str) -> None:
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    site = link.partition("/signin/")[0]
    pages = {link: "Sample data", f"{site}/performance/": "Equity curve", f"{site}/admin/": "Memory settings"}
    for url, expected in (pages | {f"{site}/api/docs/": "swagger-ui"}).items():
        page = browser.open(url, timeout=60).read().decode()
        if expected not in page:
            sys.exit(f"{url} does not show {expected!r}")
        for asset in re.findall(r'"(/static/[^"]+)"', page):
            browser.open(site + asset, timeout=60).close()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [install(folder), "serve", "--demo", "--port", "0"]
        environment = os.environ | {"TRADEMEMORY_HOME": str(folder / "home"), "PYTHONPATH": ""}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:  # noqa: S603
            try:
                link = next((line.strip() for line in server.stdout or () if "/signin/" in line), None)
                browse(link or sys.exit("The server printed no sign-in link."))
            finally:
                server.terminate()
    print("The installed wheel served the demo, the admin, the API reference and their static files.")


if __name__ == "__main__":
    main()
