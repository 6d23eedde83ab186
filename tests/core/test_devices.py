"""What GPUs do, imitated on the CPU."""

import pytest
import torch

from reorderlib import devices
from reorderlib.errors import Unavailable


def test_an_unused_gpu_is_pointed_out_and_mps_is_opt_in(monkeypatch):
    monkeypatch.delenv("ACCELERATE_USE_CPU", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices.shutil, "which", lambda name: name)
    assert "Device: cpu" in devices.describe() and "NVIDIA's driver" in devices.describe()
    monkeypatch.setattr(devices.shutil, "which", lambda name: None)
    assert "REORDERLIB_MPS=1" in devices.describe()
    monkeypatch.setenv("REORDERLIB_MPS", "1")
    assert devices.kind() == "mps"
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert devices.kind() == "cpu"


def test_a_gpu_that_torch_has_no_code_for_is_refused(monkeypatch):
    def fail(*args, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider ...")

    monkeypatch.delenv("ACCELERATE_USE_CPU", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(Unavailable, match=r"no kernel image is available\).*ACCELERATE_USE_CPU=true"):
        devices.describe()
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert "Device: cpu" in devices.describe()
