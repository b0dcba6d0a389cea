"""From a response to a small, true answer: paging, `select`, fitting, storing."""
