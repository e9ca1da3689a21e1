"""A JAX program that is bound by the tensor cores."""

import time

import jax  # type: ignore[import-not-found]

a = jax.random.normal(jax.random.key(0), (8192, 8192), dtype=jax.numpy.bfloat16)
square = jax.jit(lambda x: x @ x)
square(a).block_until_ready()
end = time.perf_counter() + 1
while time.perf_counter() < end:
    square(a).block_until_ready()
print("{}")
