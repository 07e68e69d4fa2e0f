"""Takes the transformer example's weights to an equal PyTorch module, and back.

Run it with a Python that has torch and safetensors: python tests/pytorch/transformer.py
With --record it instead writes the tiny model that TransformerTest compares with.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import nn

ROOT = Path(__file__).resolve().parents[2]
RECORDING = ROOT / "examples/src/test/resources/pytorch-transformer.safetensors"
TEXT = ROOT / "docs/training.md"
CONTEXT = 64
TOLERANCE = 1e-5


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm1 = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.norm2 = nn.LayerNorm(width)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x):
        q, k, v = self.qkv(self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heads = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(heads.transpose(1, 2).flatten(2))
        return x + self.down(F.relu(self.up(self.norm2(x))).square())


class Transformer(nn.Module):
    def __init__(self, alphabet, context=CONTEXT, width=64, heads=4, blocks=2):
        super().__init__()
        self.characters = nn.Embedding(alphabet, width)
        self.positions = nn.Embedding(context, width)
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(blocks)))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, alphabet)

    def loss(self, windows):
        x = self.characters(windows[:, :-1]) + self.positions.weight
        logits = self.head(self.norm(self.blocks(x)))
        return F.cross_entropy(logits.transpose(1, 2), windows[:, 1:])


def record():
    model = Transformer(alphabet=5, context=6, width=6, heads=2)
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=0.5)
    loss = model.loss(torch.tensor([[0, 3, 1, 4, 1, 2, 0], [2, 2, 4, 0, 3, 3, 1]]))
    loss.backward()
    gradients = {"gradient." + name: p.grad for name, p in model.named_parameters()}
    RECORDING.parent.mkdir(exist_ok=True)
    save_file(model.state_dict() | gradients, RECORDING, {"loss": repr(loss.item())})


def java_loss(folder, options):
    """Runs the example, and returns the held-out loss that it ends with."""
    example = f"transformer --text '{TEXT}' --folder '{folder}' --pictures '{folder}' --sample 0 {options}"
    printed = subprocess.check_output(["mvn", "-q", "-Pdemo", f"-Dexample={example}"], cwd=ROOT, text=True)
    return float(re.search(r"^held-out loss (\S+)", printed, re.MULTILINE)[1])


def compare(what, java, pytorch):
    print(f"{what}: held-out loss {java:.6f} in Java, {pytorch:.6f} in PyTorch")
    if not abs(java - pytorch) <= TOLERANCE:
        sys.exit("The losses differ.")


def round_trip(folder):
    text = TEXT.read_bytes().decode()
    alphabet = sorted(set(text))
    numbers = torch.tensor([alphabet.index(character) for character in text])
    tenth = len(text) // 10  # The windows are those of Text.java.
    count = min(128, tenth // (CONTEXT + 1))
    held_out = numbers[-tenth:].unfold(0, CONTEXT + 1, tenth // count)[:count]
    training = numbers[:-tenth].unfold(0, CONTEXT + 1, 1)

    trained = java_loss(folder / "there", "--steps 100")
    model = Transformer(len(alphabet))
    model.load_state_dict(load_file(folder / "there/weights.safetensors"))
    compare("Trained in Java", trained, model.loss(held_out).item())

    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(50):
        optimizer.zero_grad()
        model.loss(training[torch.randint(len(training), (8,))]).backward()
        optimizer.step()
    save_file(model.state_dict(), folder / "tuned.safetensors")
    tuned = java_loss(folder / "back", f"--steps 0 --weights '{folder / 'tuned.safetensors'}'")
    compare("Tuned in PyTorch", tuned, model.loss(held_out).item())


if __name__ == "__main__":
    torch.manual_seed(1)
    if sys.argv[1:] == ["--record"]:
        record()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            round_trip(Path(scratch))
