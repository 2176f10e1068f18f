from itertools import count

from llars.accounts.creating import create_account
from llars.accounts.models import User
from scenarios.guests import guests

SIMULATED = "simulated-"


def create_demo_account(name: str, *, researcher: bool = False) -> User:
    """Creates an account without a password. If the name is taken, it gets a number."""
    names = (name if number == 1 else f"{name}{number}" for number in count(1))
    free_name = next(one for one in names if not User.objects.filter(username__iexact=one).exists())
    return create_account(free_name, researcher=researcher)


def has_real_accounts() -> bool:
    """Whether there is an account other than the demo's visitor, its simulated raters, and guests."""
    return User.objects.filter(~guests(), is_demo=False).exclude(username__startswith=SIMULATED).exists()
