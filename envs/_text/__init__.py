"""A decision as text for a language model, and the model's reply as a move."""
