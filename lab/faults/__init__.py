"""A true story of payments, told to a real cluster while faults strike, and then audited."""
