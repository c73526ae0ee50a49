"""The operations tuned for XLA's CPU backend.

Maps are laid out (height, width, channel, batch). With the batch innermost, every shift, tile
and group is a choice of whole rows, and every loop vectorises whatever the channel count.
"""

from jaxtyping import Array, Float

Maps = Float[Array, "height width channel batch"]
