"""Keeps a worker who was screened out from starting anew by withdrawing, which deletes their id."""

from hashlib import sha256

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Withdrawal
from scenarios.errors import Conflict
from scenarios.models import Scenario


def hash_of_id(scenario: Scenario, worker_id: str) -> str:
    """It differs from study to study. The secret key is not used, so that it outlives a restore elsewhere."""
    return sha256(f"{scenario.pk} {worker_id}".encode()).hexdigest()


def check_not_barred(scenario: Scenario, worker_id: str) -> None:
    if scenario.withdrawals.filter(barred=hash_of_id(scenario, worker_id)).exists():
        raise Conflict(_("This study has ended for you, and cannot be started again."), code="removed")


def bars_of(worker_id: str) -> QuerySet[Withdrawal]:
    """Returns the withdrawals of all studies that hold a hash of this id."""
    scenarios = Scenario.objects.filter(pk__in=Withdrawal.objects.exclude(barred="").values("scenario"))
    return Withdrawal.objects.filter(barred__in=[hash_of_id(one, worker_id) for one in scenarios.only("pk")])
