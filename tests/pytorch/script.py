"""Writes the TorchScript model that the DJL adapter's tests load."""

import io
import zipfile
from pathlib import Path

import torch


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Parameter(torch.randn(12, 12) / 4)
        self.second = self.first

    def forward(self, x):
        return torch.tanh(torch.tanh(x @ self.first) @ self.second)


torch.manual_seed(1)
saved = io.BytesIO()
torch.jit.save(torch.jit.script(Tied()), saved)
path = Path(__file__).parents[2] / "adapters/djl/src/test/resources/tied.pt"
with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(path, "w") as kept:
    for entry in whole.infolist():
        if not entry.filename.endswith(".debug_pkl"):  # These hold the path of this file.
            kept.writestr(entry.filename, whole.read(entry))
