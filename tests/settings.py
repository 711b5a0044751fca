import atexit
import os
import shutil
import tempfile

# Before the real settings load, so that a test run never touches the user's own home.
os.environ["TRADEMEMORY_HOME"] = tempfile.mkdtemp(prefix="tradememory-tests-")
atexit.register(shutil.rmtree, os.environ["TRADEMEMORY_HOME"], ignore_errors=True)

from tradememory_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test's client would list every static file again

# pytest-django would give each worker a file, since it does not know our backend for older SQLite by name.
if "sqlite" in DATABASES["default"]["ENGINE"]:  # noqa: F405
    DATABASES["default"]["TEST"] = {"NAME": ":memory:"}  # noqa: F405
