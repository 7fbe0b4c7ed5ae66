"""Playing whole episodes with a frozen policy, to measure or record it."""
