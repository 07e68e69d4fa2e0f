"""Records what SciPy's L-BFGS-B makes of the problems of LbfgsQualityTest.

    mvn -pl tests -am test-compile
    python tests/scipy/record.py          # writes the recording
    python tests/scipy/record.py 1 2 3    # only compares, on the random problems of these seeds

SciPy keeps 10 pairs, as Lbfgs does, and stops at Lbfgs's default tolerance on the gradient, with its test
on the value turned off. It has no L1 penalty, so there it minimizes over the positive and negative parts of x.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy
from scipy.optimize import Bounds, minimize

ROOT = Path(__file__).resolve().parents[2]
RECORDING = ROOT / "tests/src/test/resources/dev/lanestep/minimize/scipy.csv"
CLASSES = ["tests/target/test-classes", "api/target/classes", "kernel/target/classes"]


def solve(function, start, lower, upper, penalties):
    start = np.clip(start, lower, upper)
    if penalties.any():
        n = len(start)

        def split(parts):
            value, gradient = function(parts[:n] - parts[n:])
            both = np.concatenate([penalties + gradient, penalties - gradient])
            return value + penalties @ (parts[:n] + parts[n:]), both

        def parts(positive, negative):
            return np.maximum(0, np.concatenate([positive, -negative]))

        return solve(split, parts(start, start), parts(lower, upper), parts(upper, lower), np.zeros(2 * n))
    gradient = function(start)[1]
    held = ((start == lower) & (gradient > 0)) | ((start == upper) & (gradient < 0))
    tolerance = 1e-6 * min(1, np.abs(np.where(held, 0, gradient)).max())
    options = dict(gtol=tolerance, ftol=0, maxiter=10**6, maxfun=10**6)
    return minimize(function, start, jac=True, method="L-BFGS-B", bounds=Bounds(lower, upper), options=options)


def results(*arguments):
    """For each problem its name, SciPy's result, and our evaluations, value and reason."""
    classes = os.environ.get("CLASSPATH") or os.pathsep.join(str(ROOT / folder) for folder in CLASSES)
    command = ["java", "-cp", classes, "dev.lanestep.minimize.ProblemPipe", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:

        def read(count):
            return np.frombuffer(java.stdout.read(8 * count), ">f8").astype(float)

        def send(message):
            java.stdin.write(message)
            java.stdin.flush()

        def function(x):
            send(b"\1" + x.astype(">f8").tobytes())
            return read(1)[0], read(len(x))

        while line := java.stdout.readline():
            name, length, evaluations, value, reason = line.decode().strip().split(",")
            theirs = solve(function, *read(4 * int(length)).reshape(4, -1))
            send(b"\0")
            yield name, theirs, int(evaluations), float(value), reason


def compare(rows):
    ratios = []
    for name, theirs, evaluations, value, reason in rows:
        same = abs(value - theirs.fun) <= 1e-6 * abs(theirs.fun) + 1e-8
        verdict = "same" if same else "lower" if value < theirs.fun else "HIGHER"
        ratios += [evaluations / theirs.nfev] if same else []
        print(f"{name:40} SciPy {theirs.nfev:5} {theirs.fun:13.6e}  Lbfgs {evaluations:5} {value:13.6e}"
              f"  {evaluations / theirs.nfev:5.2f} {verdict} {reason}")
    print(f"{len(ratios)} of {len(rows)} end at the same value. Our evaluations over SciPy's there: geometric mean"
          f" {np.exp(np.log(ratios).mean()):.3f}, at most {max(ratios):.2f}, {sum(r > 1.5 for r in ratios)} past 1.5")


if __name__ == "__main__":
    if sys.argv[1:]:
        compare([row for seed in sys.argv[1:] for row in results(seed)])
    else:
        rows = list(results())
        compare(rows)
        lines = [f"# Written by tests/scipy/record.py with SciPy {scipy.__version__}: problem, evaluations, value"]
        lines += [f"{name},{theirs.nfev},{float(theirs.fun)!r}" for name, theirs, *_ in rows]
        RECORDING.parent.mkdir(parents=True, exist_ok=True)
        RECORDING.write_text("\n".join(lines) + "\n")
