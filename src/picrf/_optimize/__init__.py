"""L-BFGS and OWL-QN for any smooth loss with L1 and L2 penalties."""
