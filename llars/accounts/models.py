from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    # The one account that the link of `serve --demo` signs in to.
    is_demo = models.BooleanField(default=False, editable=False)
