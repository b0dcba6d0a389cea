"""What search and listing give."""

from msgspec import Struct

from gateway.model.operation import Effect
from gateway.model.risk import Risk


class Hit(Struct, frozen=True, omit_defaults=True):
    name: str
    method: str
    path: str
    summary: str
    effect: Effect
    api: str = ""
    deprecated: bool = False
    risk: Risk | None = None
    similar: int = 0  # operations doing the same under other paths, which this one stands for
    field: str = ""  # the one through which it does what was asked, if its heading does not say
    why: str = ""  # filled only when an explanation is asked for


class Found(Struct, frozen=True, omit_defaults=True):
    hits: list[Hit]
    weak: bool = False  # nothing matched well, so the API may not offer it
    is_sure: bool = False  # if so, the first hit is right at least nine times in ten
    nearest_tags: list[str] = []
    text_only: str = ""  # why vectors played no part, in a few words
    unmatched: list[str] = []  # words of a short query that no hit has, even as a synonym
    respelt: dict[str, str] = {}  # words that were taken for typos or short forms, and of what


class TagPage(Struct, frozen=True):
    tag: str
    tags: dict[str, int]  # name: operations under it
    operations: list[Hit]
    total: int
    page: int
    pages: int
