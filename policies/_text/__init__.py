"""What seating a language model takes beside its adapter: announcing the cost, and keeping transcripts."""
