"""What a training run stores."""
