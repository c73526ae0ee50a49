"""Local response normalisation."""

import flax.linen as nn
from jaxtyping import Array

from classicnets.layers.base import Context, Layer, Shape, require_maps
from classicnets.ops.geometry import Response


class Lrn(Layer):
    """y = x / (k + alpha * S)^beta, where S sums x^2 over `size` neighbours within a group.

    This is the AlexNet paper's formula. Caffe, PyTorch and ONNX divide alpha by `size`.
    """

    size: int = 5
    k: float = 2.0
    alpha: float = 1e-4
    beta: float = 0.75
    groups: int = 1

    def __call__(self, x: Array, context: Context) -> Array:
        return context.ops.lrn(x, Response(self.size, self.k, self.alpha, self.beta), self.groups)

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        require_maps(shape, self.groups)
        return shape
