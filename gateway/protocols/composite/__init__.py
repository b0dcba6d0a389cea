"""The config's own `tools`, as far as search and details need them."""
