"""The parts of `Gateway` that join the catalog, the call path, results and text."""
