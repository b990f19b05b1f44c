"""Token ids, prefix sharing, the call cache and the engines."""
