"""The encoders and the PyTorch networks, how each is fitted, and the file that holds them."""
