"""One module per provider. No provider's own words leave this package."""

from typing import Any

from providers.base import Provider
from providers.generic import Generic
from providers.stripe import Stripe
from schemas.settings import Settings

PROVIDERS: dict[str, type[Provider[Any]]] = {
    "generic": Generic,
    "stripe": Stripe,
}

Sources = dict[str, Provider[Any]]


def sources_of(settings: Settings) -> Sources:
    return {
        name: PROVIDERS[source.provider](name, source, settings.mode)
        for name, source in settings.sources.items()
    }
