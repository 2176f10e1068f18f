"""What calls cost, in the currency of the connections' prices."""

from math import floor, log10

from django.db.models import Count, Q, QuerySet, Sum
from django.utils.formats import number_format

from copilot.models import Connection, Version
from copilot.provider.exchange import Reply, Request
from labeling.models import Unit

CHARACTERS_PER_TOKEN = 3.5
USUAL_REPLY_TOKENS = 100
# A price has six decimals and is for a million tokens, so further digits are rounding errors.
DECIMALS = 12


def tokens_in(request: Request) -> float:
    """Estimates a request's tokens from its length."""
    return (len(request.system) + len(request.user)) / CHARACTERS_PER_TOKEN


def has_token_counts(reply: Reply) -> bool:
    # Some gateways report 0 instead of leaving the counts out.
    return bool(reply.prompt_tokens) and reply.reply_tokens is not None


def cost_of_call(connection: Connection, request: Request, reply: Reply) -> float | None:
    """Returns None without prices. A token count that the provider leaves out is estimated."""
    reply_tokens = reply.reply_tokens or 0
    if not has_token_counts(reply):
        reply_tokens = reply_tokens or round(len(reply.text) / CHARACTERS_PER_TOKEN)
    return connection.cost(reply.prompt_tokens or round(tokens_in(request)), reply_tokens)


def cost_of(version: Version, units: QuerySet[Unit] | None = None) -> float | None:
    """Returns what the version's calls on these units have cost, including unusable replies.

    Answers from before the connection had prices count at its present prices. Returns None without prices.
    """
    answers, jobs = version.suggestions.all(), version.jobs.filter(cost__gt=0)
    if units is not None:
        answers, jobs = answers.filter(unit__in=units), jobs.filter(unit__in=units)
    is_unpriced = Q(cost=None)
    sums = answers.aggregate(
        paid=Sum("cost"),
        unpriced=Count("pk", filter=is_unpriced),
        tokens_in=Sum("prompt_tokens", filter=is_unpriced, default=0),
        tokens_out=Sum("reply_tokens", filter=is_unpriced, default=0),
    )
    rest = version.connection.cost(sums["tokens_in"], sums["tokens_out"]) if version.connection else None
    if rest is None and (sums["unpriced"] or sums["paid"] is None):
        return None
    if sums["unpriced"] and not sums["tokens_in"]:
        return None
    unusable = jobs.aggregate(paid=Sum("cost", default=0))["paid"]
    return round((sums["paid"] or 0) + (rest or 0) + unusable, DECIMALS)


def as_money(amount: float) -> str:
    """Writes an amount with two decimals or, if it is small, with two significant digits."""
    decimals = max(2, 1 - floor(log10(amount))) if amount > 0 else 2
    while decimals > 2 and round(amount, decimals) == round(amount, decimals - 1):
        decimals -= 1
    return number_format(f"{amount:.{decimals}f}", use_l10n=True, force_grouping=True)
