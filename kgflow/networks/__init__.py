"""The encoders and the PyTorch networks, and the file that holds them."""
