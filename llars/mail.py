"""Mail is optional, and a mail server that is away loses nothing but the mail."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def compose(template: str, context: Mapping[str, Any], to: str) -> EmailMessage:
    """The template's first line is the subject, and a user's text in it must pass through `one_line`."""
    subject, _blank, body = render_to_string(template, context).strip().partition("\n\n")
    return EmailMessage(subject, body + "\n", to=[to])


def send(mails: Sequence[EmailMessage]) -> list[EmailMessage]:
    """Returns those that did not go out."""
    if not (settings.SENDS_MAIL and mails):
        return list(mails)
    unsent = list(mails)
    try:
        with get_connection(fail_silently=False) as connection:
            connection.fail_silently = True  # One refused address must not hold up the rest.
            unsent = [mail for mail in mails if not connection.send_messages([mail])]
    except (OSError, ValueError) as error:
        logger.error("The mail server cannot be used: %s", error)
    return unsent
