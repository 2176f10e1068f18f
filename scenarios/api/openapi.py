"""Describes routes for OpenAPI, using the pydantic models that validate their input."""

from collections.abc import Callable
from typing import Any

from django_filters import FilterSet
from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel, create_model


class Error(BaseModel):
    """An error. Each invalid field also appears as a key, with a list of messages."""

    detail: str
    code: str


REFUSALS = {
    400: "The input is invalid",
    401: "The API key is missing or invalid",
    403: "The caller's role does not allow this",
    404: "Not found, or the caller is not a member of the scenario",
    409: "The request conflicts with the current state",
    413: "The request is too large",
}
PAGING = [
    OpenApiParameter("limit", {"type": "integer", "minimum": 1, "maximum": 1000, "default": 100}),
    OpenApiParameter("offset", {"type": "integer", "minimum": 0}),
]
PREFER = OpenApiParameter(
    "Prefer",
    str,
    OpenApiParameter.HEADER,
    description="`respond-async` starts a background task, with the status 202.",
)


class AsInput(PydanticExtension):
    """Describes the input that a pydantic model accepts, which can be wider than the values it stores."""

    priority = 1

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        schema = self.target.model_json_schema(ref_template="#/components/schemas/{model}")
        for name, part in schema.pop("$defs", {}).items():
            auto_schema.registry.register_on_missing(
                ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name)
            )
        return schema


def page_of(row: type[BaseModel], **more: Any) -> type[BaseModel]:
    link: Any = (str | None, ...)
    rows = (list[row], ...)  # type: ignore[valid-type]
    return create_model(
        f"{row.__name__}Page", count=(int, ...), next=link, previous=link, results=rows, **more
    )


def route(
    operation: str,
    tag: str,
    replies: dict[Any, Any],
    *,
    body: Any = None,
    query: type[BaseModel] | None = None,
    filters: type[FilterSet] | None = None,
) -> Callable[[Any], Any]:
    """Adds a view method to the OpenAPI schema, with its docstring as the description.

    With `filters`, the response is one page of a list.
    """
    parameters = [
        *(_of_model(query) if query else ()),
        *((*_of_filters(filters), *PAGING) if filters else ()),
    ]
    if 202 in replies:
        parameters.append(PREFER)
    refusals = {status: OpenApiResponse(Error, words) for status, words in REFUSALS.items()}
    return extend_schema(
        operation_id=operation,
        summary=operation.replace("_", " ").capitalize(),
        tags=[tag],
        request=body,
        responses=replies | refusals,
        parameters=parameters,
        filters=False,
    )


def _of_model(model: type[BaseModel]) -> list[OpenApiParameter]:
    properties = model.model_json_schema()["properties"]
    return [OpenApiParameter(name, schema.get("anyOf", [schema])[0]) for name, schema in properties.items()]


def _of_filters(filters: type[FilterSet]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(name, str, enum=[value for value, _name in one.extra.get("choices", ())] or None)
        for name, one in filters.base_filters.items()
    ]
