"""What training runs and studies store."""
