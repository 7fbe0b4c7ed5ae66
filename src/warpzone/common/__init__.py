"""What every other package may use: files, spaces and limits."""
