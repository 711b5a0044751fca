from argparse import ArgumentParser
from contextlib import nullcontext
from ipaddress import ip_address
from socket import socket
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from audit.models import Log
from memory.accounts import people
from memory.accounts.tokens import NewToken
from memory.demo.seed import adding_the_sample
from memory.errors import Invalid
from memory.management.base import AccountCommand
from memory.management.listening import listen, name_of
from memory.models import Person
from memory.replay.signatures import sign_all
from tradememory_site.links import link_for
from tradememory_site.serving import processes
from tradememory_site.serving.address_space import keep_threads_small


class Command(AccountCommand):
    help = "Run the server."
    has_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument("--demo", action="store_true", help="add a separate account of sample data")
        parser.add_argument(
            "--trust-local",
            metavar="AGENT",
            help="take API calls from this machine without a token, as that bot in --account. Never behind a proxy",
        )

    def run(self, host: str, port: int, demo: bool, trust_local: str | None, **options: Any) -> None:
        keep_threads_small()
        with listen(host, port) as listener:
            self._serve(listener, host, demo, trust_local)

    def _serve(self, listener: socket, host: str, demo: bool, trust_local: str | None) -> None:
        address, port = listener.getsockname()[:2]
        bound, name = ip_address(address), name_of(host, address)
        overrides: dict[str, Any] = {"ALLOWED_HOSTS": [*settings.ALLOWED_HOSTS, name]}
        if trust_local is not None:
            if not bound.is_loopback or settings.BEHIND_PROXY:
                raise Invalid("--trust-local needs a loopback --host, and TRADEMEMORY_BEHIND_PROXY unset.")
            overrides["TRUST_LOCAL"] = (self.account.name, NewToken.parse({"agent": trust_local}).agent)
        if not bound.is_loopback:
            self.warn("This serves plain HTTP to other machines. docs/deployment.md says how to put TLS in front.")
        url, owner = f"http://{name}:{port}", people.owner()
        overrides["PUBLIC_URL"] = settings.PUBLIC_URL = settings.PUBLIC_URL or url

        def on_ready() -> None:
            running = f"Trading Memory is running on {name}:{port}, with its data in {settings.HOME}. Ctrl+C stops it."
            print(running, _how_to_sign_in(owner, url), sep="\n", flush=True)

        sample = adding_the_sample(self.actor, self.warn, self.progress) if demo else nullcontext(False)
        try:
            if not processes.run(listener, overrides=overrides, sample=sample, on_ready=on_ready):
                raise CommandError("The process that answers requests has ended, so the server stops.")
        finally:
            for failure in sign_all(Log.objects.all()):
                self.warn(failure)


def _how_to_sign_in(owner: Person, url: str) -> str:
    if owner.has_usable_password():
        return f"Sign in at {url}/"
    minutes = people.LINK_LIFETIME.seconds // 60
    return f"Sign in with this link. It works once, for {minutes} minutes:\n  {link_for(owner, url)}"
