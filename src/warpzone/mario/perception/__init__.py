"""Mario's own encoders: a perception network, and embeddings of places."""
