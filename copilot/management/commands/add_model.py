import sys
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from copilot.connections import save_connection, try_connection
from copilot.models import Connection
from copilot.notices import outdated_by_connection
from scenarios.errors import Conflict
from scenarios.management import base


class Command(base.Command):
    help = "Adds a model connection to an OpenAI-compatible endpoint. Sends nothing unless you pass --test."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the name by which scenarios refer to the connection")
        parser.add_argument(
            "--base-url", required=True, help="the provider's address, such as http://127.0.0.1:11434/v1"
        )
        parser.add_argument("--model", required=True, help="the name that the provider uses for the model")
        parser.add_argument(
            "--concurrency",
            type=int,
            help="maximum number of calls at the same time, across all runs (default 4)",
        )
        parser.add_argument("--timeout", type=int, help="timeout for one call, in seconds (default 120)")
        parser.add_argument("--price-in", help="price per million input tokens, in any one currency")
        parser.add_argument("--price-out", help="price per million output tokens, in the same currency")
        parser.add_argument(
            "--api-key-stdin", action="store_true", help="read the API key from standard input"
        )
        parser.add_argument(
            "--test",
            action="store_true",
            help="send a test question, and set the options that the provider supports",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        texts = {field: options[field].strip() for field in ("name", "base_url", "model")}
        numbers = {
            # As text, a price that a script passes as a float keeps its digits.
            field: str(options[field])
            for field in ("concurrency", "timeout", "price_in", "price_out")
            if options[field] is not None
        }
        connection = Connection(**texts, **numbers)
        try:
            connection.full_clean()
        except ValidationError as error:
            causes = (f"{field}: {' '.join(causes)}" for field, causes in error.message_dict.items())
            raise CommandError(" ".join(causes)) from error
        key = sys.stdin.read().strip() if options["api_key_stdin"] else ""
        if options["api_key_stdin"] and not key:
            raise CommandError("No API key was given on standard input.")
        # A deleted connection of this name may have left answers.
        for warning in outdated_by_connection(connection):
            self.stderr.write(warning)
            is_asked = sys.stdin.isatty() and not options["api_key_stdin"]
            if is_asked and input("Add the connection? [y/N] ").strip().lower() not in ("y", "yes"):
                raise CommandError("The connection was not added.")
        save_connection(connection, key)
        self.tell(f"Added “{connection}”. Runs that use it will send their texts to {connection.host}.")
        if ("price_in" in numbers) != ("price_out" in numbers):
            self.tell("Only one of --price-in and --price-out was given. The other price counts as 0.")
        if options["test"]:
            try:
                self.tell(try_connection(connection))
            except Conflict as refusal:
                raise CommandError(
                    f"The test failed: {refusal} Correct the connection on the admin site."
                ) from refusal
