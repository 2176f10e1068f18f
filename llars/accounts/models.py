from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    # The one account that the link of `serve --demo` signs in to.
    is_demo = models.BooleanField(default=False, editable=False)
    # Empty: as the browser asks.
    language = models.CharField(_("language"), max_length=10, blank=True)
