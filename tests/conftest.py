import os
from pathlib import Path

import hypothesis
import jax
import pytest

jax.config.update("jax_platforms", os.environ.get("JAX_PLATFORMS", "cpu"))
jax.config.update("jax_num_cpu_devices", 4)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def float64():
    """Rounding can flip a ReLU or a maximum, so whole networks are compared in float64."""
    with jax.enable_x64():
        yield


@pytest.fixture
def real_data():
    if "CLASSICNETS_TEST_DATA" not in os.environ:
        pytest.skip("CLASSICNETS_TEST_DATA does not name the folder of real data")
    return Path(os.environ["CLASSICNETS_TEST_DATA"])
