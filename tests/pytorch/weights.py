"""Writes, with the safetensors library, the files that WeightsLoadTest reads.

Run it with a Python that has torch and safetensors: python tests/pytorch/weights.py
"""

import json
from pathlib import Path

import safetensors.numpy
import safetensors.torch
import torch

TARGET = Path(__file__).parents[1] / "src/test/resources/dev/lanestep/weights"
TYPES = {"F64": torch.float64, "F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}

matrix = (torch.arange(15).reshape(3, 5) - 7) / 8  # Exact in every type.
common = {name: matrix.to(dtype) for name, dtype in TYPES.items() if name != "BF16"} | {
    "scalar": torch.tensor(2.5),
    "empty": torch.zeros(0, 4),
    "integers": torch.arange(3),
    "flags": torch.tensor([True, False, True]),
}
tensors = common | {"BF16": matrix.bfloat16(), "float8": matrix.to(torch.float8_e4m3fn)}

TARGET.mkdir(exist_ok=True)
safetensors.torch.save_file(tensors, TARGET / "torch.safetensors", {"format": "pt"})
safetensors.numpy.save_file({k: v.numpy() for k, v in common.items()}, TARGET / "numpy.safetensors")

shards = {name: f"model-0000{1 + i % 2}-of-00002.safetensors" for i, name in enumerate(tensors)}
for shard in set(shards.values()):
    safetensors.torch.save_file({k: v for k, v in tensors.items() if shards[k] == shard}, TARGET / shard)
index = {"metadata": {"total_size": sum(v.nbytes for v in tensors.values())}, "weight_map": shards}
(TARGET / "model.safetensors.index.json").write_text(json.dumps(index, indent=2) + "\n")
