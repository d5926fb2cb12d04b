"""Fixtures that run paidonce on the real servers."""
