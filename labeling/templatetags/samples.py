from django import template

from labeling.models import Phase
from labeling.phases.samples import phase_for
from scenarios.models import Scenario

register = template.Library()


@register.filter
def has_test_sample(scenario: Scenario) -> bool:
    return phase_for(scenario, Phase.Purpose.TEST) is not None
