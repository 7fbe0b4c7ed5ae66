"""Unity ML-Agents."""
