"""Running feedback functions: the worker leases results, and processes of their own make the calls."""
