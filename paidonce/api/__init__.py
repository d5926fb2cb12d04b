"""The API port: HTTP in front of `paidonce.operations`."""
