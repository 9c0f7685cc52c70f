# The policy of testgate. `testgate schema` describes every key.

# The version that CI runs. Raise both together; the pre-push hook warns if it has another.
version: @VERSION@

# Findings only warn. Once the team trusts them, change this to `fail`.
mode: warn
