"""The JAX environment: the compiled rules as pure functions of a state that JAX carries as bytes.

Only `env.py` imports JAX. `host.py` runs the kernels of `kernels.py` on NumPy arrays, and `ffi.py` lets XLA call them.
"""
