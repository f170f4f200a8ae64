"""Facts about tokens. As in CRFsuite, the code calls one an *feature*; users read *feature*."""
