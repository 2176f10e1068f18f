"""A real installation in a folder of its own: `manage.py` as operators run it, and its server on loopback."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]
PASSWORD = "correct horse battery"
START_SECONDS = 90
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Site:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "server.log"
        self.process = None
        self.keys = {}
        ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL", "LLARS_BASE_URL", "EMAIL_URL")
        self.env = {name: value for name, value in os.environ.items() if name not in ours}
        self.env["LLARS_DATA_DIR"] = str(self.folder / "data")

    def manage(self, *arguments, stdin="", check=True):
        command = [*MANAGE, *map(str, arguments)]
        result = subprocess.run(
            command, input=stdin, env=self.env, capture_output=True, text=True, check=False
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def add_account(self, name, *flags):
        self.manage("create_account", name, "--password-stdin", *flags, stdin=PASSWORD + "\n")
        self.keys[name] = self.manage("create_api_key", name).stdout.strip()

    def start(self, *flags):
        with self.log.open("a") as log:
            command = [*MANAGE, "serve", "--port", str(self.port), *flags]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return _direct.open(f"{self.url}/healthz", timeout=START_SECONDS).close()
            except OSError:
                time.sleep(0.05)
        self.kill()
        raise AssertionError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        """As `kill -9` does."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def demo_link(self):
        return re.findall(r"http://\S+/demo/\S+", self.log.read_text())[-1]

    def call(self, user, method, path, body=None):
        request = urllib.request.Request(
            f"{self.url}/api/v1/scenarios{path}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"X-API-Key": self.keys[user], "Content-Type": "application/json"},
        )
        try:
            with _direct.open(request, timeout=120) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{method} {path}: {error.code} {error.read().decode()}") from None
