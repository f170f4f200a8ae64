"""Measurements of picrf beside its peers. Run each from the checkout, with python -m."""
