"""The routes that a guest may open. Every other route is refused."""

from django.urls import ResolverMatch

# Pages, by name.
PAGES = {
    "labeling:step",
    "labeling:consent",
    "labeling:questions",
    "labeling:withdraw",
    "labeling:left",
    "labeling:instructions",
    "labeling:completion",
    "labeling:overview",
    "labeling:continue",
    "labeling:training",
    "labeling:retry",
    "labeling:item",
    "labeling:item-at",
    "labeling:guidelines-read",
    "labeling:translations",
    "api-preferences",
}
# The site's pages that anyone may open without an account. `join` admits a guest through crowd links only.
PUBLIC_PAGES = {"join", "sign-in", "sign-out", "set_language", "sso-start", "sso-callback", "sso-new-account"}
# Routes of the API, by what follows `scenarios/<int:scenario_id>`.
API_ROUTES = {
    "/consent",
    "/answers",
    "/withdraw",
    "/completion",
    "/training",
    "/phases/<int:phase_id>/retry",
    "/queue",
    "/queue/<int:item_id>",
    "/queue/<int:item_id>/ahead",
    "/queue/<int:item_id>/version",
    "/units/<int:unit_id>/vote",
    "/units/<int:unit_id>/feedback",
    "/units/<int:unit_id>/split",
    "/units/merge",
}
# These give a rater only the instructions and the task of their own scenario.
READ_ONLY = {"api-scenarios", "api-scenario"}


def is_api(match: ResolverMatch) -> bool:
    return hasattr(match.func, "cls")


def guests_may_reach(match: ResolverMatch, method: str | None) -> bool:
    if not is_api(match):
        return match.view_name in PAGES or match.view_name in PUBLIC_PAGES
    if match.url_name in READ_ONLY:
        return method in ("GET", "HEAD")
    return match.url_name in PAGES or match.route.partition("scenarios/<int:scenario_id>")[2] in API_ROUTES
