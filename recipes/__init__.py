"""The recipe for the models that ship: `make models`."""
