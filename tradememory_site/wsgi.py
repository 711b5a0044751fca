import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tradememory_site.settings")
application = get_wsgi_application()
import_module("memory.accounts.token_uses").uses.start_saving()  # by name, since its model needs Django to be set up
