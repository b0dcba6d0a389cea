"""Joins the catalog to `indexes`: operations become documents, and ranked ids become hits."""
