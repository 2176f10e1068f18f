from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ScenariosConfig(AppConfig):
    name = "scenarios"
    verbose_name = _("Scenarios")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from scenarios import hooks
        from scenarios.links import follow_membership

        hooks.membership_changed.append(follow_membership)
