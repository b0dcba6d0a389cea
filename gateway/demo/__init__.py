"""A small, stateful sample API, for `opdex demo` and for trying opdex without credentials."""
