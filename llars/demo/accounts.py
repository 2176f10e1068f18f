from itertools import count

from llars.accounts.creating import create_account
from llars.accounts.models import User


def create_demo_account(name: str, *, researcher: bool = False) -> User:
    """Creates an account without a password. If the name is taken, it gets a number."""
    names = (name if number == 1 else f"{name}{number}" for number in count(1))
    free_name = next(one for one in names if not User.objects.filter(username__iexact=one).exists())
    return create_account(free_name, researcher=researcher)
