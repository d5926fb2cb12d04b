"""The smallest Django site around dj-stripe. Run as a script, it migrates and adds the endpoint."""

import os

import django
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict

_database = conninfo_to_dict(os.environ["DATABASE_URL"])
settings.configure(
    SECRET_KEY="unused",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "djstripe"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": _database.pop("dbname"),
            "CONN_MAX_AGE": None,
            **{name.upper(): value for name, value in _database.items()},
        }
    },
    STRIPE_API_HOST=f"http://127.0.0.1:{int(os.environ['PORT']) + 1}",
    STRIPE_TEST_SECRET_KEY="sk_test_" + "0" * 24,
    STRIPE_LIVE_MODE=False,
    DJSTRIPE_FOREIGN_KEY_TO_FIELD="id",
)
django.setup()

from django.core.management import call_command  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.urls import include, path  # noqa: E402
from djstripe.models import WebhookEndpoint  # noqa: E402

urlpatterns = [path("stripe/", include("djstripe.urls", namespace="djstripe"))]
app = get_wsgi_application()

if __name__ == "__main__":
    call_command("migrate", verbosity=0)
    WebhookEndpoint.objects.create(
        id="we_1",
        djstripe_uuid="00000000-0000-4000-8000-000000000001",
        secret=os.environ["SECRET"],
        livemode=False,
        enabled_events=["*"],
    )
