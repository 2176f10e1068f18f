"""Keeps a rater from telling checks by their place or by the ids that they are sent."""

import random

from django.utils.crypto import salted_hmac

from labeling.models import Rater


def chance_for(rater: Rater, subject: str) -> random.Random:
    """Returns random numbers that are always the same for this rater, and that only the server can know."""
    return random.Random(salted_hmac("checks", f"{rater.pk}:{subject}", algorithm="sha256").digest())
