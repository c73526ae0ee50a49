"""Our reader of PyTorch's old format, against PyTorch's writer."""

from pathlib import Path

import numpy as np
import pytest

from classicnets import UserError
from classicnets.interop.pytorch import read_pickled

pytestmark = pytest.mark.slow
PATH = Path("old.pth")


def save(torch, contents):
    torch.save(contents, PATH, _use_new_zipfile_serialization=False)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int64", "uint8"])
def test_views_of_one_storage_keep_their_numbers(torch, dtype):
    whole = torch.arange(120).reshape(2, 3, 4, 5).to(getattr(torch, dtype))
    state = {
        "flags": torch.tensor([True, False, True]),  # what follows is not aligned
        "whole": whole,
        "slice": whole[1, 1:, ::2].permute(2, 0, 1),
        "scalar": whole[1, 2, 3, 4],
        "parameter": torch.nn.Parameter(whole.float()),
    }
    others = {"epoch": 3, "shape": whole.shape, "device": whole.device, "seen": {1}}
    save(torch, others | {"state_dict": state})
    expected = {key: tensor.detach().float().numpy() for key, tensor in state.items()}
    np.testing.assert_equal(read_pickled(PATH), expected)


def test_the_pickles_of_the_first_releases_open(torch):
    whole = torch.arange(6.0)
    fields = (whole._typed_storage(), 1, (2, 2), (3, 1))

    class Rebuilt:
        def __reduce__(self):
            return torch._utils._rebuild_tensor, fields

    class Filled:
        def __reduce__(self):
            return torch.FloatTensor, (), fields

    save(torch, {"a": Rebuilt(), "b": Filled()})
    np.testing.assert_equal(read_pickled(PATH), dict.fromkeys("ab", np.array([[1, 2], [4, 5]])))


@pytest.mark.parametrize("layout", [((2,), (9,)), ((2,), (-1,)), ((10**12,), (0,))])
def test_a_tensor_that_reaches_past_its_storage_is_refused(torch, layout):
    class Stray:
        def __reduce__(self):
            return torch._utils._rebuild_tensor, (torch.zeros(4)._typed_storage(), 0, *layout)

    save(torch, {"a": Stray()})
    with pytest.raises(UserError, match="damaged"):
        read_pickled(PATH)


def test_a_file_that_is_cut_anywhere_is_refused(torch):
    save(torch, torch.nn.Linear(2, 2).state_dict())
    content = PATH.read_bytes()
    for length in range(len(content)):
        PATH.write_bytes(content[:length])
        with pytest.raises(UserError, match="damaged"):
            read_pickled(PATH)
