"""The networks as torch trains them."""
