import re
from argparse import ArgumentParser
from typing import Any

from memory.accounts import people
from memory.errors import Invalid
from memory.management.base import Command as BaseCommand
from tradememory_site.links import link_for


class Command(BaseCommand):
    help = "Print a single-use link that signs a person in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", metavar="NAME", help="default: the owner")
        parser.add_argument("--base-url", metavar="URL", default="http://127.0.0.1:8000")

    def run(self, user: str | None, base_url: str, **options: Any) -> None:
        if not re.fullmatch(r"https?://[^\s/?#]+/?", base_url):
            raise Invalid("--base-url must look like http://127.0.0.1:8000 or https://memory.example.com.")
        url = link_for(people.person_named(user) if user else people.owner(), base_url)
        self.result({"url": url}, url)
