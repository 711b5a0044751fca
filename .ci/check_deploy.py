"""Follow the files in deploy/ by hand, with no Docker engine and no systemd.

check_wheel.py runs this under .ci/with-postgres, with the Python of an environment that lacks only our own package.
Each command comes out of those files. Only paths, the user, addresses and ports are changed.
"""

import getpass
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from configparser import ConfigParser
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import yaml

ROOT = Path(__file__).resolve().parents[1]
DEPLOY = ROOT / "deploy"


class Machine:
    """A scratch folder that stands for the container's or the host's root."""

    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("TRADEMEMORY_")}
        del self.environment["DATABASE_URL"]
        # With the last, a file that fails to set the home cannot reach the real one.
        path = f"{sys.prefix}/bin:{os.environ['PATH']}"
        self.environment |= {"PATH": path, "PYTHONPATH": "", "XDG_DATA_HOME": str(root)}

    def local(self, text: str) -> str:
        ours = {"/opt/tradememory": sys.prefix, "0.0.0.0": "127.0.0.1", "8000": str(self.port)}  # noqa: S104
        ours |= {path: f"{self.root}{path}" for path in ("/opt/source", "/data", "/var/lib")}
        ours["nobody"] = getpass.getuser()
        return re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], text)

    def set(self, assignment: str) -> None:
        name, _, value = self.local(assignment).partition("=")
        self.environment[name] = value

    def run(self, *command: str) -> None:
        subprocess.run(command, cwd=self.folder, env=self.environment, check=True, stdout=subprocess.DEVNULL)  # noqa: S603

    @contextmanager
    def serving(self, command: list[str]) -> Iterator[None]:
        options = {"cwd": self.folder, "env": self.environment, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options) as server:  # noqa: S603
            try:
                if not any("/signin/" in line for line in server.stdout):
                    sys.exit("The server printed no sign-in link.")
                yield
            finally:
                server.terminate()
        if server.returncode:
            sys.exit(f"The server ended with {server.returncode} on SIGTERM.")


def build(machine: Machine) -> dict[str, list[str]]:
    """Take the Dockerfile's steps, and return its CMD and its HEALTHCHECK."""
    commands = {}
    for step, rest in re.findall(r"^([A-Z]+) (.+)$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE):
        if step == "WORKDIR":
            machine.folder = Path(machine.local(rest))
            machine.folder.mkdir(parents=True, exist_ok=True)
        elif step == "COPY":
            *sources, target = rest.split()
            for source in (ROOT / name for name in sources):
                (shutil.copytree if source.is_dir() else shutil.copy)(source, machine.folder / target)
        elif step == "RUN":
            machine.run("sh", "-c", machine.local(rest))
        elif step == "ENV":
            machine.set(rest)
        elif step in ("CMD", "HEALTHCHECK"):
            commands[step] = json.loads(machine.local(rest[rest.index("[") :]))
        elif step not in ("FROM", "USER", "VOLUME", "EXPOSE"):
            sys.exit(f"This check cannot follow the Dockerfile's {step}.")
    return commands


def check_compose(machine: Machine) -> None:
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    server, database = services["server"], services["db"]
    cluster, named = urlsplit(os.environ["DATABASE_URL"]), database["environment"]
    machine.environment |= {"PGHOST": cluster.hostname, "PGPORT": str(cluster.port)}
    machine.run("createdb", "--username", named["POSTGRES_USER"], named["POSTGRES_DB"])
    machine.run(*database["healthcheck"]["test"][1:])
    if (DEPLOY / server["build"]["context"] / server["build"]["dockerfile"]).resolve() != DEPLOY / "Dockerfile":
        sys.exit("The Compose file builds another Dockerfile.")
    commands = build(machine)
    for name, value in server["environment"].items():
        machine.environment[name] = value.replace("@db/", f"@{cluster.hostname}:{cluster.port}/")
    with machine.serving(commands["CMD"]):
        machine.run(*commands["HEALTHCHECK"])
    require_keys_in(Path(machine.local(server["volumes"][0].partition(":")[2])))


def check_unit(machine: Machine) -> None:
    unit = ConfigParser(interpolation=None)
    unit.read(DEPLOY / "tradememory.service")
    service = unit["Service"]
    machine.set(service["Environment"])
    with machine.serving(shlex.split(machine.local(service["ExecStart"]))):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"http://127.0.0.1:{machine.port}/ready", timeout=60).close()
    require_keys_in(Path(machine.local("/var/lib"), service["StateDirectory"]))


def require_keys_in(lasting: Path) -> None:
    if not (lasting / "signing_key").is_file():
        sys.exit(f"The home is not {lasting}, so it would not last.")


if __name__ == "__main__":
    for check in (check_compose, check_unit):
        with tempfile.TemporaryDirectory() as scratch:
            check(Machine(Path(scratch)))
