"""Records the trajectories of PyTorch's optimizers that PyTorchTest replays.

Run it with a Python that has torch: python tests/pytorch/record.py
"""

import json
import random
from pathlib import Path

import torch
from torch.optim import swa_utils

TARGET = Path(__file__).parents[1] / "src/test/resources/dev/lanestep/contract/pytorch.jsonl"
ROWS, WIDTH = 3, 3  # Nine weights: a vector of eight floats, and a tail.
STEPS = 40
RECORDED_STEPS = (1, 2, STEPS)
MICRO_BATCH_SIZES = (2, 5, 1)

# Each column has its own scale, so that epsilon decides the last one. Powers of two and inputs
# with few bits make both precisions, and both libraries, start from the very same numbers.
COLUMN_SCALES = (1, 2**-8, 2**-26)

SGD = [
    {},
    {"weight_decay": 0.1},
    {"momentum": 0.9},
    {"momentum": 0.8, "nesterov": True},
    {"momentum": 0.8, "nesterov": True, "weight_decay": 0.1},
    {"momentum": 0.9, "dampening": 0.9},
    {"momentum": 0.7, "dampening": 0.7, "weight_decay": 0.1},
]
ADAGRAD = [{}, {"eps": 1e-3}, {"initial_accumulator_value": 0.1}, {"weight_decay": 0.1}]
RMSPROP = [
    {},
    {"alpha": 0.9, "eps": 1e-3},
    {"momentum": 0.8},
    {"centered": True},
    {"weight_decay": 0.1},
    {"alpha": 0.9, "momentum": 0.8, "centered": True, "weight_decay": 0.1},
]
ADAM = [
    {},
    {"betas": (0.5, 0.8), "eps": 1e-3},
    {"betas": (0.9, 0.8), "amsgrad": True},
    {"weight_decay": 0.1},
]
NADAM = [
    {},
    {"betas": (0.5, 0.8), "eps": 1e-3},
    {"momentum_decay": 0.0},
    {"betas": (0.99, 0.999), "momentum_decay": 50.0},  # The product of momenta never gets small.
    {"weight_decay": 0.1},
    {"weight_decay": 0.1, "decoupled_weight_decay": True, "momentum_decay": 1.0},
]
RADAM = [
    {},
    {"betas": (0.5, 0.8), "eps": 1e-3},
    {"betas": (0.9, 0.6)},  # Never rectified.
    {"weight_decay": 0.1},
    {"weight_decay": 0.1, "decoupled_weight_decay": True},
]
ADAMAX = [{}, {"betas": (0.5, 0.8), "eps": 1e-3}, {"weight_decay": 0.1}]
ADADELTA = [{}, {"rho": 0.5, "eps": 1e-2}, {"weight_decay": 0.1}]
ADAFACTOR = [
    {},
    {"beta2_decay": -0.5, "d": 1.1},
    {"eps": (1e-3, 2.0)},
    {"eps": (0.5, 1e-3)},  # Above the mean of the rows.
    {"weight_decay": 0.1},
]
DENSE = {
    "SGD": SGD,
    "Adagrad": ADAGRAD,
    "RMSprop": RMSPROP,
    "Adam": ADAM,
    "AdamW": ADAM,
    "NAdam": NADAM,
    "RAdam": RADAM,
    "Adamax": ADAMAX,
    "Adadelta": ADADELTA,
    "Adafactor": ADAFACTOR,
}
SPARSE = {"SGD": SGD[:1], "Adagrad": ADAGRAD[:3], "SparseAdam": ADAM[:2]}
CLIPPED_AND_ACCUMULATED = {"clipNorm": 0.5, "microBatchSizes": MICRO_BATCH_SIZES}


def draw_inputs():
    rng = random.Random(1)

    def ticks(count):
        return [rng.randint(-40, 64) for _ in range(count)]

    def batch():
        rows = [rng.randrange(ROWS) for _ in range(ROWS)]  # With repeats, and so with gaps.
        return {"rows": rows, "ticks": ticks(ROWS * WIDTH)}

    return {
        "torch": torch.__version__,
        "weights": [tick / 64 for tick in ticks(ROWS * WIDTH)],
        "tickSizes": [scale / 64 for scale in COLUMN_SCALES],
        "rates": [0.05 * 0.5 ** (step // 10) for step in range(STEPS)],
        "batches": [batch() for _ in range(STEPS * len(MICRO_BATCH_SIZES))],
    }


def gradient_of(batch, inputs, dtype, sparse):
    ticks = torch.tensor(batch["ticks"], dtype=dtype).view(ROWS, WIDTH)
    values = ticks * torch.tensor(inputs["tickSizes"], dtype=dtype)
    return torch.sparse_coo_tensor([batch["rows"]], values, (ROWS, WIDTH)) if sparse else values


def clip(weights, max_norm):
    """Clips as clip_grad_norm_ does, less the 1e-6 that it adds to the norm, and if sparse too."""
    norm = torch.linalg.vector_norm(weights.grad.to_dense())
    weights.grad = weights.grad * torch.clamp(max_norm / norm, max=1.0)


def run(case, inputs, dtype):
    torch.set_default_dtype(dtype)  # Or NAdam keeps its product of momenta in float32.
    shape = case.get("shape", (ROWS, WIDTH))
    weights = torch.nn.Parameter(torch.tensor(inputs["weights"], dtype=dtype).view(shape))
    optimizer = getattr(torch.optim, case["optimizer"])([weights], **case["options"])
    if "dampening" in case["options"]:  # Left alone, PyTorch does not dampen its first step.
        optimizer.state[weights]["momentum_buffer"] = torch.zeros_like(weights)
    sizes = case.get("microBatchSizes", (1,))
    batches = iter(inputs["batches"])
    recorded = {}
    update = swa_utils.get_ema_multi_avg_fn(case.get("averageWeights", 0.0))
    model = torch.nn.ParameterList([weights])
    averaged = swa_utils.AveragedModel(model, multi_avg_fn=update)
    for step, rate in enumerate(inputs["rates"], start=1):
        optimizer.zero_grad()
        for size in sizes:
            gradient = gradient_of(next(batches), inputs, dtype, case["sparse"])
            gradient = gradient.view(shape) if "shape" in case else gradient
            weights.backward(gradient * (size / sum(sizes)))
        if "clipNorm" in case:
            if case.get("clipGradNorm"):
                torch.nn.utils.clip_grad_norm_([weights], case["clipNorm"])
            else:
                clip(weights, case["clipNorm"])
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        averaged.update_parameters(model)
        if step in RECORDED_STEPS:
            recorded[step] = numbers(weights)
    state = optimizer.state[weights]
    arrays = {k: numbers(v) for k, v in state.items() if k not in ("step", "mu_product")}
    average = {"averaged": numbers(averaged.module[0])} if "averageWeights" in case else {}
    return {"weights": recorded, "state": arrays} | average


def numbers(tensor):
    """The fewest digits that read back as the same values."""
    return [float(str(value)) for value in tensor.detach().flatten().numpy()]


def cases():
    for sparse, table in ((False, DENSE), (True, SPARSE)):
        for name, option_sets in table.items():
            plain = [{"optimizer": name, "options": o, "sparse": sparse} for o in option_sets]
            yield from plain
            yield plain[0] | CLIPPED_AND_ACCUMULATED
            if len(plain) > 1:
                yield plain[-1] | CLIPPED_AND_ACCUMULATED
    for name in ("SGD", "AdamW"):
        yield {"optimizer": name, "options": {}, "sparse": False, "clipNorm": 1.0, "clipGradNorm": True}
    for name, sparse in (("AdamW", False), ("Adagrad", True)):
        yield {"optimizer": name, "options": {}, "sparse": sparse, "averageWeights": 0.9}
    for shape in ((ROWS * WIDTH,), (ROWS, 1, WIDTH), (1, ROWS, WIDTH), (ROWS, WIDTH, 1)):
        yield {"optimizer": "Adafactor", "options": {}, "sparse": False, "shape": shape}


def main():
    inputs = draw_inputs()
    lines = [inputs]
    for case in cases():
        for precision, dtype in (("FLOAT", torch.float32), ("DOUBLE", torch.float64)):
            lines.append(case | {"precision": precision} | run(case, inputs, dtype))
    TARGET.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


if __name__ == "__main__":
    main()
