"""GraphQL: each field of a root type is an operation."""
