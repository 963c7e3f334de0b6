"""The tree for goals. Words and answers can fill inputs, so a flow is its bindings."""
