"""Reading `/metrics` with Prometheus's own parser."""

from prometheus_client.parser import text_string_to_metric_families

from tests.support.site import eventually


def scrape(site):
    """By name without `paidonce_`, and then its labels' values: `"requests_total stored shop"`."""
    page = site.api.get("/metrics").raise_for_status().text
    return {
        " ".join([sample.name.removeprefix("paidonce_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }


def scrape_until(site, wanted):
    """Wait for a scrape that holds these figures, and return it."""

    def matching():
        figures = scrape(site)
        return wanted.items() <= figures.items() and figures

    return eventually(matching, explain=lambda: f"{scrape(site)}\n{site.logs()}")
