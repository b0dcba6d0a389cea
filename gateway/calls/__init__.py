"""The one call path: check arguments, apply the policy, add credentials, send."""
