"""Facts about tokens. As in CRFsuite, the code calls one an *attribute*; users read *feature*."""
