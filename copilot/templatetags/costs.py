from django import template

from copilot.costs import as_money

register = template.Library()


@register.filter
def money(amount: float | None) -> str:
    return "–" if amount is None else as_money(amount)
