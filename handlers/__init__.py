"""One thin Lambda handler a file: parse the event, call lvpipe, return pointers."""
