"""The same writes as a competent Django user would make them, on the portal's own table of reads."""
