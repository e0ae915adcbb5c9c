"""The `framework` fixture runs a test on every kind of array, and skips those that are absent."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import bfly

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX shares the card here
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")  # to shard batches over


@dataclass
class Framework:
    put: Callable  # a NumPy array, as an array of this kind on this device
    to_numpy: Callable

    def get(self, x):
        """x in NumPy, once it is seen to be of this kind and on this device."""
        sample = self.put(np.zeros(1))
        assert type(x) is type(sample)
        assert x.device == sample.device
        return self.to_numpy(x)


def need(module, device):
    if device == "cuda" and bfly.device_count() == 0:
        pytest.skip("no CUDA device")
    return pytest.importorskip(module)


def make_torch(device):
    torch = need("torch", device)
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch is built without CUDA")
    return Framework(lambda x: torch.tensor(x, device=device), lambda x: x.detach().cpu().numpy())


def make_cupy(device):
    cupy = need("cupy", device)
    return Framework(cupy.asarray, cupy.asnumpy)


def make_jax(device):
    jax = need("jax", device)
    if device == "cuda" and jax.default_backend() == "cpu":
        pytest.skip("JAX is installed without CUDA")
    jax.config.update("jax_enable_x64", True)
    return Framework(lambda x: jax.device_put(x, jax.devices(device)[0]), np.asarray)


def make_numpy(device):
    return Framework(np.array, np.asarray)


MAKERS = {"numpy": make_numpy, "torch": make_torch, "cupy": make_cupy, "jax": make_jax}
FRAMEWORKS = ["numpy-cpu", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"]


def pytest_generate_tests(metafunc):
    """The mark `frameworks(word, ...)` keeps the names that hold one of the words."""
    if "framework" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("frameworks")
        cases = [
            pytest.param(name, marks=[pytest.mark.gpu] if name.endswith("cuda") else [])
            for name in FRAMEWORKS
            if mark is None or any(word in name for word in mark.args)
        ]
        metafunc.parametrize("framework", cases, indirect=True)


@pytest.fixture
def framework(request):
    module, device = request.param.split("-")
    return MAKERS[module](device)
