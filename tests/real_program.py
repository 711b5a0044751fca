"""A real installation: its own home and database, the console script, and the production server."""

import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[1]
TIMEOUT = 180


class Installation:
    def __init__(self, home, copy_of=None):
        """It may begin with the files and the database of another, in which nothing is running."""
        self.home, self.copy_of = home, copy_of
        self.environment = os.environ | {"TRADEMEMORY_HOME": str(home)}
        self.cluster = os.environ.get("DATABASE_URL")
        self.database = f"tradememory_test_{uuid.uuid4().hex}"

    def __enter__(self):
        if self.copy_of:
            shutil.copytree(self.copy_of.home, self.home, dirs_exist_ok=True)
        if self.cluster:
            template = self.copy_of.database if self.copy_of else "DEFAULT"
            self.in_cluster(f"CREATE DATABASE {self.database} TEMPLATE {template}")
            self.environment["DATABASE_URL"] = urlsplit(self.cluster)._replace(path=f"/{self.database}").geturl()
        return self

    def __exit__(self, *error):
        if self.cluster:
            self.in_cluster(f"DROP DATABASE {self.database} WITH (FORCE)")

    def in_cluster(self, statement):
        import psycopg

        with psycopg.connect(self.cluster, autocommit=True) as connection:
            connection.execute(statement)

    def start(self, *arguments, **environment):
        command = [sys.executable, ROOT / "manage.py", *map(str, arguments)]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, env=self.environment | environment, text=True, **pipes)

    def run(self, *arguments, expect=0, **environment):
        """Standard output, or standard error where a failure is expected."""
        process = self.start(*arguments, **environment)
        output, errors = process.communicate(timeout=TIMEOUT)
        assert process.returncode == expect, errors
        assert "Traceback" not in errors
        return (errors if expect else output).strip()

    @contextmanager
    def serving(self, *arguments):
        with self.start("serve", "--port", "0", *arguments) as process:
            try:
                yield Server(process)
            finally:
                process.terminate()
                _, errors = process.communicate(timeout=TIMEOUT)
        assert "Traceback" not in errors, errors


class Server:
    def __init__(self, process):
        self.process, self.printed = process, ""
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)\S*", self.printed)):
            line = process.stdout.readline()
            assert line, process.stderr.read()
            self.printed += line
        self.link, self.port = found[0], int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def call(self, path, body=None, token=None, headers=None):
        """The status and the JSON of a GET, or with a body a POST. An iterator is sent in chunks."""
        status, _, content = self.send(path, body, token, headers)
        return status, json.loads(content)

    def send(self, path, body=None, token=None, headers=None):
        """The status, the headers and the bytes."""
        headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()
