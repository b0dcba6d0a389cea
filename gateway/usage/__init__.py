"""Usage figures: counts only, never an argument, a body or a secret."""
