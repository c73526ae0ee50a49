"""The operations as `lax` has them: cuDNN on a GPU, and the reference for the tuned ones."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from classicnets.ops.geometry import Response, Window

Maps = Float[Array, "batch height width channel"]


def conv(x: Maps, kernel: Float[Array, "k k in out"], window: Window, groups: int) -> Maps:
    return lax.conv_general_dilated(
        x,
        kernel,
        window_strides=(window.stride,) * 2,
        padding=(window.pad,) * 2,
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=groups,
        precision=lax.Precision.HIGHEST,  # or a GPU rounds float32 to 10 bits
    )


def dense(x: Float[Array, "batch in"], kernel: Float[Array, "in out"]) -> Float[Array, "batch out"]:
    return jnp.matmul(x, kernel, precision="highest")


@jax.custom_jvp
def relu(x: Array) -> Array:
    return jnp.maximum(x, 0)


# From the output, which the next layer keeps anyway, so that the input need not be kept as well.
relu.defjvps(lambda dx, y, _: jnp.where(y > 0, dx, 0))


def max_pool(x: Maps, window: Window) -> Maps:
    return lax.reduce_window(x, -jnp.inf, lax.max, *_over_space(window))


def sum_pool(x: Maps, window: Window) -> Maps:
    return lax.reduce_window(x, 0.0, lax.add, *_over_space(window))


def lrn(x: Maps, response: Response, groups: int) -> Maps:
    # bfloat16 has 8 bits, too few to add a small sum to k.
    stacks = x.reshape(-1, x.shape[-1] // groups).astype(jnp.promote_types(x.dtype, jnp.float32))
    padding = (0, 0), response.reach
    energy = lax.reduce_window(stacks * stacks, 0.0, lax.add, (1, response.size), (1, 1), padding)
    y = stacks * (response.k + response.alpha * energy) ** -response.beta
    return y.astype(x.dtype).reshape(x.shape)


def _over_space(window: Window) -> tuple[list[int], list[int], list[tuple[int, int]]]:
    return (
        [1, window.kernel, window.kernel, 1],
        [1, window.stride, window.stride, 1],
        [(0, 0), window.pad, window.pad, (0, 0)],
    )
