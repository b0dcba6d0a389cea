"""Documents in, ranked positions out. Nothing here knows what an API is."""
