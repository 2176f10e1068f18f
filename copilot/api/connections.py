"""The routes that list the model connections, and with which researchers manage their own."""

from decimal import Decimal
from typing import Annotated, Any

import django_filters
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from pydantic import BaseModel, ConfigDict, Field, SecretStr, StrictBool
from rest_framework.request import Request
from rest_framework.response import Response

from copilot import connections
from copilot.api.schemas import ConnectionRow
from copilot.models import Connection
from copilot.notices import outdated_by_connection
from copilot.own import saving
from scenarios.access import check_is_researcher
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.shapes import WholeNumber, parse

Price = Annotated[Decimal | None, Field(description="Per million tokens")]


class ConnectionChanges(BaseModel):
    """A key that is left out keeps its value, or has its default in a new connection."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True)

    name: str = Field("", description="It cannot be changed")
    base_url: str = ""
    model: str = ""
    key: SecretStr | None = Field(None, description="An empty key removes the stored one")
    price_in: Price = None
    price_out: Price = None
    concurrency: WholeNumber = 4
    timeout: WholeNumber = 120
    reply_tokens: WholeNumber = 2000
    reply_format: Connection.ReplyFormat = Connection.ReplyFormat.SCHEMA
    limit_parameter: Connection.LimitParameter = Connection.LimitParameter.MAX_TOKENS
    sends_temperature: StrictBool = True


class NewConnection(ConnectionChanges):
    name: str
    base_url: str
    model: str


class OwnConnection(ConnectionRow):
    base_url: str
    has_key: bool
    timeout: int
    reply_tokens: int
    reply_format: str
    limit_parameter: str
    sends_temperature: bool


class SavedConnection(OwnConnection):
    warnings: list[str] = []


class ConnectionTest(BaseModel):
    message: str


class ByName(django_filters.FilterSet):
    name = django_filters.CharFilter()


@method_decorator([sensitive_variables(), sensitive_post_parameters()], name="dispatch")
class ConnectionView(ApiView):
    def stored(self) -> Connection:
        return saving.own_connection(self.request.user, name=self.kwargs["model_name"])

    def save(self, connection: Connection, changes: ConnectionChanges) -> dict[str, Any]:
        had_key = connection.has_key
        vars(connection).update(changes.model_dump(exclude_unset=True, exclude={"key"}))
        warnings = outdated_by_connection(connection)
        key = None if changes.key is None else changes.key.get_secret_value().strip()
        saving.save_own_connection(self.request.user, connection, key)
        if had_key and not connection.has_key:
            warnings.append(_("The stored API key was removed."))
        return OwnConnection.of(connection) | {"warnings": warnings}


class Connections(ConnectionView):
    filterset_class = ByName

    @route("list_models", "Models", {200: page_of(ConnectionRow)}, filters=ByName)
    def get(self, request: Request) -> Response:
        """Lists the site's model connections and the caller's own. Only researchers may do this."""
        check_is_researcher(request.user)
        return self.page_of(connections.offered(request.user), lambda page: map(ConnectionRow.of, page))

    @route("add_model", "Models", {201: SavedConnection}, body=NewConnection)
    def post(self, request: Request) -> Response:
        """Adds a connection that only the caller can use, to a host that the operator has listed."""
        saving.check_may_add(request.user)
        return Response(self.save(Connection(), parse(NewConnection, request.data)), status=201)


class OneConnection(ConnectionView):
    @route("read_model", "Models", {200: OwnConnection})
    def get(self, request: Request, model_name: str) -> Response:
        """Returns one of the caller's own connections, without its key."""
        return Response(OwnConnection.of(self.stored()))

    @route("change_model", "Models", {200: SavedConnection}, body=ConnectionChanges)
    def patch(self, request: Request, model_name: str) -> Response:
        """Changes one of the caller's own connections. A new `base_url` removes the stored key."""
        body = request.data
        with write_transaction():
            connection, changes = self.stored(), parse(ConnectionChanges, body)
            if "name" in changes.model_fields_set and changes.name != model_name:
                raise InvalidInput(_("The name of a connection cannot be changed."), field="name")
            return Response(self.save(connection, changes))

    @route("delete_model", "Models", {204: None})
    def delete(self, request: Request, model_name: str) -> Response:
        """Deletes one of the caller's own connections, and stops its runs. Their answers are kept."""
        connections.delete_connection(self.stored())
        return Response(status=204)


class TestOfConnection(ConnectionView):
    @route("test_model", "Models", {200: ConnectionTest})
    def post(self, request: Request, model_name: str) -> Response:
        """Sends a test question through one of the caller's own connections, and sets its request options."""
        return Response({"message": saving.try_own_connection(request.user, self.stored())})
