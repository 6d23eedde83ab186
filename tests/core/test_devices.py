"""What GPUs do, imitated on the CPU."""

import torch

from reorderlib import devices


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
