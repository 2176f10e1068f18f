"""API views with which a rater reads items and saves votes."""

from contextlib import nullcontext, suppress
from typing import Annotated, Any

import django_filters
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api import schemas
from labeling.assignment.pool import is_full_for, take_places
from labeling.assignment.queue import Preview, Queue, QueuedItem, State
from labeling.checks.pausing import screen_out_leavers
from labeling.guidelines.versions import stamp_of
from labeling.items.locks import refusing_when_busy
from labeling.models import Item, Preference
from labeling.training.feedback import feedback_on
from labeling.voting.ahead import items_ahead
from labeling.voting.candidates import Shuffle
from labeling.voting.cast import Ballot, cast_vote, keep_from_former_member
from labeling.voting.outbox import outbox_owner
from labeling.voting.payload import serve_item, serve_messages, vote_row
from scenarios.access import User
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.db.transactions import write_transaction
from scenarios.errors import Forbidden, NotFound, Refusal
from scenarios.grants import Can
from scenarios.guests import is_guest
from scenarios.shapes import parse


class RaterView(ApiView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Only the labeling page sends this header, and only it is known to try again after a 503.
        with refusing_when_busy() if "X-Outbox-Owner" in request.headers else nullcontext():
            return super().dispatch(request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # If another account has signed in since the page was opened, the page's decisions must not be saved
        # as that account's votes.
        sender = request.headers.get("X-Outbox-Owner")
        if sender is not None and sender != outbox_owner(request.user):
            raise NotAuthenticated(_("Another account is signed in now."))

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response["X-Server-Time"] = timezone.now().isoformat(timespec="milliseconds")
        return super().finalize_response(request, response, *args, **kwargs)


def _queue_row(item: QueuedItem) -> dict[str, Any]:
    return {"id": item.pk, "state": item.state, "done": item.done, "total": item.unit_count}


class QueueFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=State.choices)


class QueueList(RaterView):
    filterset_class = QueueFilter

    @route(
        "list_own_items",
        "Rating",
        {200: page_of(schemas.QueueRow, progress=(schemas.OwnProgress, ...))},
        filters=QueueFilter,
    )
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the caller's items in the order in which the caller gets them.

        `done` and `total` count units. In a pool, the caller first takes the places that they are due.
        """
        queue = Queue(self.authorise(Can.READ_QUEUE))
        queue.training.store_outcomes()
        if is_worker := is_guest(queue.access.user):
            screen_out_leavers(queue.scenario)
        # Only the pages ask the questions about the rater.
        take_places(queue.access, waits_for_answers=False)
        # A guest who finds the study full is not offered its training, for which nobody would pay them.
        is_full = is_worker and is_full_for(queue.access, queue.rater)
        if "state" in request.query_params:
            items: Any = self.filter_queryset(queue.items())
        else:
            items = queue.entries()
        page = self.paginate_queryset([] if is_full else items) or []
        response = self.get_paginated_response([_queue_row(item) for item in page])
        response.data["progress"] = {"done": 0, "total": 0} if is_full else queue.progress()
        return response


class Continuation(BaseModel):
    after: Annotated[int, Field(ge=0)] | None = None


def _after(request: Request) -> int | None:
    return parse(Continuation, request.query_params.dict()).after


class QueueItem(RaterView):
    @route("read_own_item", "Rating", {200: schemas.ServedItem}, query=Continuation)
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Returns the messages and units that have been revealed to the caller.

        With `after`, only the messages after that message index, and their units, are returned.
        """
        return Response(serve_item(Queue(self.authorise(Can.READ_QUEUE)), item_id, _after(request)))


class QueueAhead(RaterView):
    @route("read_items_ahead", "Rating", {200: schemas.ItemsAhead})
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Returns the caller's next 25 open items after this one, without marking them as opened.

        They have no suggestions. In a scenario with spans, the list is empty.
        """
        return Response({"items": items_ahead(Queue(self.authorise(Can.READ_QUEUE)), item_id)})


class PreviewItem(RaterView):
    @route("preview_item", "Items", {200: schemas.ServedItem})
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Returns the item as a rater receives it after reaching its end. Only managers may call this."""
        return Response(serve_item(Preview(self.authorise(Can.VIEW_RESULTS)), item_id))


def _version_row(item: Item) -> dict[str, int]:
    return {"id": item.pk, "version": item.version}


class QueueItemVersion(RaterView):
    @route("read_item_version", "Rating", {200: schemas.ItemState})
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Returns the item's version, which increases when the item's units change.

        Unlike reading the item, this does not reveal any messages to the caller.
        """
        queue = Queue(self.authorise(Can.READ_QUEUE))
        item = queue.state_of(item_id)
        state = {"closed": queue.why_closed(item), "guidelines": stamp_of(queue.scenario)}
        return Response(_version_row(item) | state)


class UnitVote(RaterView):
    @route("vote", "Rating", {200: schemas.SavedVote}, body=Ballot, query=Continuation)
    def put(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        """Saves the caller's vote on the unit.

        `value: null` withdraws the answer. Fields that are left out keep their values. Repeating a request
        changes nothing. In a training phase, the reply to a complete answer has `feedback`.
        """
        try:
            access = self.authorise(Can.VIEW)
        except (Forbidden, NotFound):
            with suppress(Refusal):  # A former member only learns that they have no access.
                keep_from_former_member(request.user, scenario_id, unit_id, request.data)
            raise
        after = _after(request)
        vote = cast_vote(access, unit_id, ballot := parse(Ballot, request.data))
        shuffle = Shuffle.stored(access.scenario.task, access.user.pk, vote.unit.item_id)
        reply = {
            "unit": unit_id,
            "vote": vote_row(vote, shuffle),
            "done": vote.is_done,
            "decided_at": vote.decided_at,
            "guidelines": stamp_of(access.scenario),
        }
        reply["item"] = _version_row(vote.unit.item)
        if vote.is_done and ballot.model_fields_set & {"value", "confidence"}:
            found = feedback_on(access.scenario.task, vote.unit.item.phase, [vote], shuffle)
            reply |= {"feedback": found[unit_id]} if found else {}
        if after is not None:
            with suppress(NotFound):  # The phase may have just been locked. The vote is still stored.
                reply["next"] = serve_messages(Queue(access, vote.rater), vote.unit.item, after)
        return Response(reply)


class PreferenceChange(BaseModel):
    auto_advance: bool


class Preferences(RaterView):
    @route("read_preferences", "Rating", {200: PreferenceChange})
    def get(self, request: Request) -> Response:
        user: User = request.user
        preference = Preference.objects.filter(user=user).first() or Preference()
        return Response({"auto_advance": preference.auto_advance})

    @route("set_preferences", "Rating", {200: PreferenceChange}, body=PreferenceChange)
    def put(self, request: Request) -> Response:
        change = parse(PreferenceChange, request.data).model_dump()
        user: User = request.user
        with write_transaction():
            Preference.objects.update_or_create(user=user, defaults=change)
        return Response(change)
