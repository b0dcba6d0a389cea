"""Strategies for property tests."""

from hypothesis import strategies as st

TEXT = st.text(st.characters(codec="utf-8"), max_size=12)
KEYS = TEXT | st.sampled_from(["id", "name", "data", "items", "url", "metadata"])
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT
)


def nested(leaves):
    return st.recursive(
        leaves, lambda part: st.lists(part) | st.dictionaries(KEYS, part), max_leaves=30
    )


JSON_VALUES = nested(SCALARS)
