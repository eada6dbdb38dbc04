"""The command line and the handlers, as clients of a deployed stack."""
