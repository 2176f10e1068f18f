"""The product's settings, on a data folder of their own."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="llars-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["LLARS_DATA_DIR"] = _folder

from llars.settings import *  # noqa: E402, F403

# Spares each test client the scan of all static files.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
