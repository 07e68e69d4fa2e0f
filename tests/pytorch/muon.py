"""Records the trajectories of torch.optim.Muon that MuonTest replays.

Run it with a Python that has torch: python tests/pytorch/muon.py
"""

import json
from pathlib import Path
from unittest import mock

import torch

TARGET = Path(__file__).parents[1] / "src/test/resources/dev/lanestep/contract/muon.jsonl"
STEPS, RATE = 12, 0.02
STRIDE = 11  # One weight in so many is recorded.
CASES = [
    ((35, 70), {}),
    ((50, 33), {"momentum": 0.8, "nesterov": False, "weight_decay": 0.0}),
    ((3, 100), {"adjust_lr_fn": "match_rms_adamw", "weight_decay": 0.5}),
    ((40, 6), {"adjust_lr_fn": "original", "ns_steps": 7}),
    ((12, 12), {"ns_steps": 2, "eps": 10.0}),
]


def values(shape, step, dtype):
    """The weights at step 0, and then the gradients. MuonTest works out the same."""
    i = torch.arange(shape[0] * shape[1]) + 10_000 * step
    return ((i * i * i % 65521 % 256 - 128) / 128).to(dtype).view(shape)


def run(shape, options, dtype):
    weights = torch.nn.Parameter(values(shape, 0, dtype))
    optimizer = torch.optim.Muon([weights], lr=RATE, **options)
    for step in range(1, STEPS + 1):
        weights.grad = values(shape, step, dtype)
        optimizer.step()
    return [float(str(value)) for value in weights.detach().flatten()[::STRIDE].numpy()]


def record(shape, options):
    line = {"torch": torch.__version__, "shape": shape, "options": options}
    line["default"] = run(shape, options, torch.float32)
    with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):  # Iterates unrounded.
        line["FLOAT"] = run(shape, options, torch.float32)
        line["DOUBLE"] = run(shape, options, torch.float64)
    return json.dumps(line, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    TARGET.write_text("".join(record(*case) for case in CASES))
