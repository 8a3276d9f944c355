"""What `verified` needs to answer a question in several hops."""
