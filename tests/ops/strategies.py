from hypothesis import strategies as st

from classicnets.ops.geometry import Window


@st.composite
def windows_and_sides(draw, largest_kernel=7, pooling=False):
    """A window, and a height and width that it fits."""
    kernel = draw(st.integers(1, largest_kernel))
    pads = st.integers(0, kernel - 1 if pooling else kernel + 1)
    window = Window(kernel, draw(st.integers(1, 4)), (draw(pads), draw(pads)))
    sides = st.integers(max(1, kernel - sum(window.pad)), 20)
    return window, draw(sides), draw(sides)
