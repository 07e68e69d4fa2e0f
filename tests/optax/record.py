"""Records the trajectories of Optax's optimizers that OptaxTest replays.

Run it with a Python that has optax: python tests/optax/record.py

The inputs are those of PyTorch's recording. All runs are in float64: in float32, Optax rounds a
beta before it subtracts that from 1, which is off by far more than the tests allow.
"""

import json
from pathlib import Path

import jax
import jax.numpy as jnp
import optax

jax.config.update("jax_enable_x64", True)

FOLDER = Path(__file__).parents[1] / "src/test/resources/dev/lanestep/contract"
CLIPPED_AND_ACCUMULATED = {"clipNorm": 0.5, "microBatchSizes": (2, 5, 1)}

# For each rule: Optax's factory, its arrays of state under Lanestep's names, and sets of options.
RULES = {
    "ScheduleFreeAdamW": (
        optax.contrib.schedule_free_adamw,
        {"exp_avg_sq": "nu", "z": "z"},
        [{}, {"b1": 0.7, "b2": 0.8, "eps": 1e-3, "weight_decay": 0.1, "weight_lr_power": 1.0}],
    ),
    "Lion": (
        optax.lion,
        {"exp_avg": "mu"},
        [{"weight_decay": 0.0}, {"b1": 0.5, "b2": 0.8, "weight_decay": 0.1}],
    ),
    "Lamb": (
        optax.lamb,
        {"exp_avg": "mu", "exp_avg_sq": "nu"},
        [{}, {"b1": 0.5, "b2": 0.8, "eps": 1e-3}, {"weight_decay": 0.1}],
    ),
}


def run(case, inputs):
    factory, state_names, _ = RULES[case["optimizer"]]
    weights = jnp.array(inputs["weights"])
    tick_sizes = jnp.resize(jnp.array(inputs["tickSizes"]), weights.shape)
    state = factory(0.0, **case["options"]).init(weights)
    sizes = case.get("microBatchSizes", (1,))
    batches = iter(inputs["batches"])
    recorded = {}
    for step, rate in enumerate(inputs["rates"], start=1):
        ticks = sum(jnp.array(next(batches)["ticks"]) * (size / sum(sizes)) for size in sizes)
        gradient = ticks * tick_sizes
        if "clipNorm" in case:
            gradient, _ = optax.clip_by_global_norm(case["clipNorm"]).update(gradient, None)
        updates, state = factory(rate, **case["options"]).update(gradient, state, weights)
        weights = optax.apply_updates(weights, updates)
        if step in (1, 2, len(inputs["rates"])):
            recorded[step] = weights.tolist()
    arrays = {ours: optax.tree.get(state, theirs).tolist() for ours, theirs in state_names.items()}
    result = {"weights": recorded, "state": arrays}
    if "z" in arrays:
        result["averaged"] = optax.contrib.schedule_free_eval_params(state, weights).tolist()
    return result


def cases():
    for name, (_, _, option_sets) in RULES.items():
        plain = [{"optimizer": name, "options": options} for options in option_sets]
        yield from plain
        yield plain[-1] | CLIPPED_AND_ACCUMULATED


def main():
    inputs = json.loads((FOLDER / "pytorch.jsonl").read_text().splitlines()[0])
    del inputs["torch"]
    inputs["rates"][:4] = [0.0, 0.01, 0.02, 0.04]  # A warm-up, which weighs the steps unequally.
    inputs = {"optax": optax.__version__} | inputs
    lines = [inputs] + [case | run(case, inputs) for case in cases()]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    (FOLDER / "optax.jsonl").write_text(text)


if __name__ == "__main__":
    main()
