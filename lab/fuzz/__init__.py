"""Fuzzing what reads outside input: signatures, the providers' readers and the API."""
