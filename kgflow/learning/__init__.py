"""Training and evaluating models, on annotated utterances and on rated flows."""
