"""PyTorch programs: reading, generating, shrinking and running them. See docs/pytorch.md."""
