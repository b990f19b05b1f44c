"""Where a model holds who saw what: activation patching, and the adapter switched off and on by layer."""
