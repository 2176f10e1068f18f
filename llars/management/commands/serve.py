import signal
import sys
import threading
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

import waitress
from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from labeling.importing.drafts.storage import sweep_drafts
from labeling.importing.staging import sweep_abandoned_imports
from llars.addresses import link_to
from llars.celery import embedded_worker
from llars.data_folder import remember_address
from llars.demo.accounts import has_real_accounts
from llars.demo.sign_in import open_demo_link
from llars.demo.study import create_demo_once
from scenarios import limits
from scenarios.management import base

EVERY_INTERFACE = ("0.0.0.0", "::")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _stop(*_details: object) -> None:
    """Ends the server once its requests and model calls have finished. A second signal ends it at once."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    sys.exit(0)


class Command(base.Command):
    help = "Migrates the database, then serves LLARS."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--demo",
            action="store_true",
            help="create demo scenarios, and print a link that signs you in to them",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            # Python sets no handler for SIGINT if it was ignored at the start, as in a background job.
            for number in _STOP_SIGNALS:
                signal.signal(number, _stop)
        call_command("migrate", verbosity=0)
        sweep_abandoned_imports()
        sweep_drafts()
        if options["demo"]:
            create_demo_once()
        server = self._listen(options["host"], options["port"])
        self.stdout.write(f"LLARS is running at {link_to('/')} (Ctrl+C stops it).")
        self.stdout.write(f"Its data is in {settings.DATA_DIR}.")
        if options["demo"]:
            link = link_to(reverse("demo", args=[open_demo_link()]))
            self.stdout.write(
                f"\nThis link signs you in to the demo, until the server stops:\n\n    {link}\n\n"
            )
        elif not has_real_accounts():
            self.stdout.write(
                "\nThere is no account yet. "
                "Create one with this command in another terminal, and open the link that it prints:"
                "\n\n    llars create_account NAME --admin\n\n"
            )
        self.stdout.flush()
        with nullcontext() if settings.REDIS_URL else embedded_worker():
            server.run()

    def _listen(self, host: str, port: int) -> Any:
        if not 0 <= port <= 65535:
            raise CommandError("--port must be between 0 and 65535.")
        try:
            server = waitress.create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=8,
                # Each open browser keeps a connection, and the default of 100 would shut out part of a crowd.
                connection_limit=500,
                asyncore_use_poll=True,
                ident="LLARS",
                # `llars.middleware.behind_proxies` decides which proxy headers to trust.
                clear_untrusted_proxy_headers=False,
                # A little over the limit, so that a file just past it gets our own error message.
                max_request_body_size=limits.FILE_BYTES + limits.REQUEST_BYTES,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CommandError(
                f"Cannot listen on {host}:{port}: {cause}. Try another --port or --host."
            ) from error
        name = "127.0.0.1" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
        remember_address(settings.DATA_DIR, f"http://{name}:{getattr(server, 'effective_port', port)}")
        if host in EVERY_INTERFACE and not settings.BASE_URL:
            self.tell("Set LLARS_BASE_URL to the address that others will use. Other host names are refused.")
        return server
