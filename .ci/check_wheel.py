"""Install the wheel, and then the last commit by its git URL, in a new environment. Each must serve the demo.

The Python client goes in first, and must work there without Django. The files in deploy/ are followed last.
"""

import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLIENT_CHECK = """
from importlib import resources, util
assert util.find_spec("django") is None, "The client brought Django."
assert resources.files("tradememory_client").joinpath("py.typed").is_file(), "The client's types are hidden."
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)  # noqa: S603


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


def serve(folder: Path) -> None:
    command = [folder / "venv/bin/tradememory", "serve", "--demo", "--port", "0"]
    environment = os.environ | {"TRADEMEMORY_HOME": str(folder / "home"), "PYTHONPATH": ""}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:  # noqa: S603
        try:
            link = next((line.strip() for line in server.stdout or () if "/signin/" in line), None)
            browse(link or sys.exit("The server printed no sign-in link."))
        finally:
            server.terminate()


def check_client(folder: Path) -> None:
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", ROOT / "clients/python")
    run(python, "-I", "-c", CLIENT_CHECK)
    run(python, "-I", ROOT / "examples/agent.py", "--help")
    print("The client and the example agent load without Django.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
        run(sys.executable, "-m", "venv", folder / "venv")
        check_client(folder)
        sources, pip = [str(wheel) for wheel in folder.glob("*.whl")], folder / "venv/bin/pip"
        if (ROOT / ".git").exists():
            sources.append(f"git+{ROOT.as_uri()}")
        for source in sources:
            run(pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", source)
            serve(folder)
            run(pip, "uninstall", "--quiet", "--yes", "trading-memory")
            print(f"{source} served the demo, the admin, the API reference and their static files.")
        run(ROOT / ".ci/with-postgres", folder / "venv/bin/python", ROOT / ".ci/check_deploy.py")
        print("The steps of the Dockerfile, the Compose file and the systemd unit each gave a server that is ready.")


if __name__ == "__main__":
    main()
