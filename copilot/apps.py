from django.apps import AppConfig


class CopilotConfig(AppConfig):
    name = "copilot"
    default_auto_field = "django.db.models.BigAutoField"
