from django.utils.translation import gettext as _
from pydantic import StrictBool
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.api.schemas.raters import ChangedRater, RaterRow
from evaluation.raters.results import row_of, standing_of
from evaluation.raters.review import Review
from evaluation.raters.standing import standings_in
from evaluation.selection import RaterKinds, Selection
from labeling.assignment.raters import rater_in
from labeling.exclusion import exclude, include
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.shapes import Shape, Warnings, parse


class RatersQuery(Selection):
    raters: RaterKinds = "all"
    # For the schema. The paginator reads them.
    limit: int | None = None
    offset: int | None = None


class RaterChange(Shape):
    excluded: StrictBool | None = None
    reason: str | None = None


class Raters(ApiView):
    @route("list_raters", "Results", {200: page_of(RaterRow)}, query=RatersQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists each rater with their training, their checks and their agreement with the other people.

        Excluded raters are always listed, but are among the others only with `excluded=include`.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        query = parse(RatersQuery, request.query_params.dict())
        review = Review(scenario, query)
        listed = [pk for pk in review.scope.names if query.raters in ("all", review.scope.raters[pk].kind)]
        page = self.paginate_queryset(listed) or []
        return self.get_paginated_response([row_of(review, pk) for pk in page])


class OneRater(ApiView):
    @route("change_rater", "Results", {200: ChangedRater}, body=RaterChange)
    def patch(self, request: Request, scenario_id: int, rater_id: int) -> Response:
        """Excludes the rater, which needs a reason, or undoes that. No vote is deleted.

        `reason` alone changes the reason of a rater who is excluded.
        """
        access = self.authorise(Can.EDIT)
        warnings: Warnings = set()
        rater, change = (
            rater_in(access.scenario, rater_id),
            parse(RaterChange, request.data, warnings=warnings),
        )
        if change.excluded is False:
            include(access, rater)
        elif change.excluded or rater.is_excluded:
            exclude(access, rater, rater.exclusion_reason if change.reason is None else change.reason)
        elif change.reason:
            cause = _("This rater is not excluded. To exclude them, also send “excluded”: true.")
            raise InvalidInput(cause, field="excluded")
        standing = standings_in(access.scenario, [rater])[rater.pk]
        return Response(standing_of(standing) | {"warnings": sorted(warnings)})
