"""Other programs' files and protocols: Unity ML-Agents, Minari and ONNX."""
