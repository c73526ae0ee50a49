"""A user's own Flax module, as a layer."""

import inspect
import re
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import errors
from jaxtyping import Array

from classicnets.errors import UserError, require
from classicnets.layers.base import Context, Layer, Shape, format_shape
from classicnets.ops.backends import LAX

# The names that modules use for their mode, and the value that each has in training.
MODES = {"train": True, "training": True, "is_training": True, "deterministic": False}
OWN_METHODS = ("setup", "__call__")


class Module(Layer):
    """Calls `module` on (batch, height, width, channel) maps or (batch, feature) vectors."""

    module: nn.Module

    def __call__(self, x: Array, context: Context) -> Array:
        arguments = inspect.signature(self.module.__call__).parameters
        mode = {name: context.learns == value for name, value in MODES.items() if name in arguments}
        return context.ops.enter(self.module(context.ops.leave(x), **mode).astype(x.dtype))

    @nn.nowrap
    def outline(self) -> str:
        """Its fields, and the names and numbers in its methods, which most edits change."""
        methods = (inspect.unwrap(x) for x in vars(type(self.module)).values() if callable(x))
        codes = [each.__code__ for each in methods if getattr(each, "__name__", "") in OWN_METHODS]
        names = sorted({name for code in codes for name in code.co_names})
        numbers = sorted({x for code in codes for x in code.co_consts if type(x) in (int, float)})
        return re.sub(r"0x[0-9a-f]+", "", f"{self.module!r} {names} {numbers}")

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        def trial() -> Any:
            x, context = jnp.zeros((1, *shape)), Context(LAX)
            return self.apply(self.init(jax.random.key(0), x, context), x, context)

        try:
            output: Shape = jax.eval_shape(trial).shape
        except (errors.InvalidRngError, errors.ModifyScopeVariableError) as error:
            raise UserError(
                "draws random numbers or updates statistics outside training. Give its __call__ "
                "an argument called train"
            ) from error
        except Exception as error:  # the user's code can raise anything
            problem = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
            raise UserError(f"fails on a {format_shape(shape)} input ({problem})") from error
        require(
            len(output) in (2, 4) and output[0] == 1 and min(output) > 0,
            f"must give a map or a vector for each example, not the shape {output} for one",
        )
        return output[1:]
