import sys
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from copilot.connections import save_connection, try_connection
from copilot.models import Connection
from scenarios.errors import Conflict
from scenarios.management import base


class Command(base.Command):
    help = "Adds a connection to an OpenAI-compatible endpoint. It sends nothing, unless you ask for --test."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="by which scenarios name it")
        parser.add_argument("--base-url", required=True, help="such as http://127.0.0.1:11434/v1")
        parser.add_argument("--model", required=True, help="as the provider names it")
        parser.add_argument("--concurrency", type=int, help="calls at once, over all runs (default 4)")
        parser.add_argument("--timeout", type=int, help="seconds for one call (default 120)")
        parser.add_argument("--api-key-stdin", action="store_true", help="read the key from standard input")
        parser.add_argument(
            "--test", action="store_true", help="ask a made-up question, and adapt to the provider"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        texts = {field: options[field].strip() for field in ("name", "base_url", "model")}
        numbers = {
            field: options[field] for field in ("concurrency", "timeout") if options[field] is not None
        }
        connection = Connection(**texts, **numbers)
        try:
            connection.full_clean()
        except ValidationError as error:
            causes = (f"{field}: {' '.join(causes)}" for field, causes in error.message_dict.items())
            raise CommandError(" ".join(causes)) from error
        key = sys.stdin.read().strip() if options["api_key_stdin"] else ""
        if options["api_key_stdin"] and not key:
            raise CommandError("Standard input held no key.")
        save_connection(connection, key)
        self.tell(f"Added “{connection}”. Texts of the scenarios that run it will go to {connection.host}.")
        if options["test"]:
            try:
                self.tell(try_connection(connection))
            except Conflict as refusal:
                raise CommandError(
                    f"The test failed: {refusal} Mend the connection in the admin."
                ) from refusal
