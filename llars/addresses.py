from django.conf import settings

from llars.data_folder import last_address


def link_to(path: str) -> str:
    """An absolute link, for a terminal, where there is no request to take the host from."""
    return (settings.BASE_URL or last_address(settings.DATA_DIR)) + path
