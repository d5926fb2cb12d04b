"""What people touch: the command, the API, the console and the local stack."""
