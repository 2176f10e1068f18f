from django.contrib.auth.models import Permission
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from llars.accounts.models import User
from scenarios.access import RESEARCHER_PERMISSION
from scenarios.errors import InvalidInput
from scenarios.transactions import write_transaction


def create_account(
    name: str, *, password: str | None = None, email: str = "", researcher: bool = False, admin: bool = False
) -> User:
    user = User(username=name, email=email, is_staff=admin, is_superuser=admin)
    user.set_password(password)
    if User.objects.filter(username__iexact=name).exists():
        raise InvalidInput(_("An account named “%(name)s” exists already.") % {"name": name})
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise InvalidInput(" ".join(error.messages)) from error
    with write_transaction():
        user.save()
        if researcher:
            app_label, codename = RESEARCHER_PERMISSION.split(".")
            user.user_permissions.add(
                Permission.objects.get(content_type__app_label=app_label, codename=codename)
            )
    return user


def set_password_path(user: User) -> str:
    """Works once: the token dies with the password that it was made for."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, default_token_generator.make_token(user)])
