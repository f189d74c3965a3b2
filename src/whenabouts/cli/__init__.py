"""The command line: parse a request, call one verb, show its result."""
