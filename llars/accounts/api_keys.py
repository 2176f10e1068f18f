from typing import Any

from knox.auth import TokenAuthentication
from knox.models import AuthToken
from rest_framework.authentication import get_authorization_header
from rest_framework.request import Request

from llars.accounts.models import User
from scenarios.transactions import write_transaction


def create_api_key(user: User) -> str:
    """Only its hash is stored."""
    with write_transaction():
        return AuthToken.objects.create(user)[1]


class ApiKeyAuthentication(TokenAuthentication):
    """`X-API-Key: KEY` or `Authorization: Bearer KEY`."""

    def authenticate(self, request: Request) -> Any:
        key = request.headers.get("X-API-Key")
        if key is None:
            scheme, _, key = get_authorization_header(request).decode("latin-1").partition(" ")
            if scheme.lower() != "bearer":
                return None
        return self.authenticate_credentials(key.strip().encode())
