"""Records, protocols, the result store and errors: what every other package shares."""
