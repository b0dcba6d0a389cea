"""Which operation supplies each id that another one needs."""

from gateway.catalog.api import Api


def suppliers(api: Api, position: int) -> dict[str, int]:
    """For each argument that takes an id, the position of the read that lists such ids."""
    return {}
