"""What the adapters of outside compilers share, and the translations for XLA and Inductor."""
