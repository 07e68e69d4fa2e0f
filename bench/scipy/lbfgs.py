"""Times a step of L-BFGS with 10 pairs, without the function, in Lanestep, SciPy and PyTorch.

    mvn -pl bench -am compile
    python bench/scipy/lbfgs.py [coordinates]

The problem is that of LbfgsBenchmark. Each time is a median over steps with a full history.
"""

import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from scipy.optimize import Bounds, minimize

ROOT = Path(__file__).resolve().parents[2]
SIZE = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
PAIRS, STEPS = 10, 20
CURVATURES = 1e4 ** (np.arange(SIZE) % 997 / 997)
CENTRES = np.sin(np.arange(SIZE))


class Quadratic:
    """Keeps the time between its calls, of which a step usually makes one."""

    def __init__(self):
        self.gaps, self.left = [], perf_counter()

    def __call__(self, x):
        self.gaps.append(perf_counter() - self.left)
        gradient = CURVATURES * (x - CENTRES)
        value = np.sum(gradient * (x - CENTRES)) / 2
        self.left = perf_counter()
        return value, gradient

    def report(self, name):
        print(f"{name:21} {1e3 * np.median(self.gaps[PAIRS + 2:]):8.3f} ms", flush=True)


def time_scipy(name, bounds):
    function = Quadratic()
    options = dict(maxcor=PAIRS, maxiter=PAIRS + STEPS, gtol=0, ftol=0)
    minimize(function, np.zeros(SIZE), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    function.report(name)


def time_torch(threads):
    torch.set_num_threads(threads)
    function = Quadratic()
    x = torch.zeros(SIZE, dtype=torch.float64, requires_grad=True)

    def closure():
        value, gradient = function(x.detach().numpy())
        x.grad = torch.from_numpy(gradient)
        return torch.tensor(value)

    options = dict(history_size=PAIRS, max_iter=PAIRS + STEPS, tolerance_grad=0, tolerance_change=0)
    torch.optim.LBFGS([x], line_search_fn="strong_wolfe", **options).step(closure)
    function.report(f"PyTorch, threads: {threads}")


classes = os.pathsep.join(str(ROOT / module / "target/classes") for module in ("bench", "api", "kernel"))
subprocess.run(["java", "--add-modules=jdk.incubator.vector", "-Xmx2g", "-cp", os.environ.get("CLASSPATH", classes),
                "dev.lanestep.bench.timing.LbfgsBenchmark", str(SIZE)], check=True)
time_torch(1)
time_torch(os.cpu_count())
time_scipy("SciPy", None)
time_scipy("SciPy with bounds", Bounds(-0.9, np.inf))
