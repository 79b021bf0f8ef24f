#!/usr/bin/env python3
"""Runs what `scripts/gpu/pack` built, on a machine that has a GPU and no Rust.

A step is NAME[@DEVICE,..][=WORD,..], as `conformance@vulkan,opencl=numbers::`. The words filter a
suite's tests, or are a program's arguments. Unless a device is named it is `cuda`, or
`wgpu` for `conformance-wgpu`.
"""

import argparse
import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from shards import Suite

ROOT = Path(__file__).resolve().parents[2]
# The most that the report shows of one step; the log has it all.
EXCERPT = 1500


@dataclass
class Step:
    # The archive in .carry/.
    part: str
    # Without one, the part is a suite. `{}` is the folder that the archives are unpacked in.
    command: str = ""
    options: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    # For a step that names none.
    device: str = "cuda"


STEPS = {
    "conformance": Step("conformance"),
    "conformance-bundled": Step("conformance", variables={"SAREK_TEST_BUNDLED": "1"}),
    "conformance-wgpu": Step("wgpu", device="wgpu"),
    "algorithms": Step("algorithms", options="--include-ignored"),
    "tensors": Step("tensors", options="--include-ignored"),
    "interop": Step("interop"),
    "bundle": Step("bundled", "bundled launches"),
    "random": Step("random", "random run --folder {}/random --seconds 120 --devices $SAREK_DEVICE"),
    "soak": Step("soak", "soak --nocapture", variables={"SAREK_SOAK_LAUNCHES": "1000000"}),
    "sanitizer": Step("checker", "checker --ignored --nocapture compare::compute_sanitizer"),
    "occupancy": Step("formats", "formats --nocapture gpu::"),
    "nccl": Step(
        "collectives",
        "collectives --nocapture",
        variables={"SAREK_TEST_NCCL": "1", "NCCL_SOCKET_IFNAME": "lo"},
    ),
    "python": Step(
        "python",
        "PYTHONPATH={}/python:$PYTHONPATH python3 examples/python/test_example.py -v",
        variables={"SAREK_TEST_TORCH": "1"},
    ),
    "profiles": Step("observing", "observing --nocapture profiles::"),
    "devices": Step("sarek", "sarek devices"),
    "bench": Step("sarek-bench", "sarek-bench"),
    "search": Step("search", "python3 examples/search/peer.py race {}/bin/search"),
}


def unpack(folder: Path) -> dict[str, str]:
    """Gives the variables with which the programs find their tools and drivers."""
    for archive in (ROOT / ".carry").glob("*.tar.xz"):
        subprocess.run(["tar", "-C", folder, "-xf", archive], check=True)
    variables = {"SAREK_CACHE_DIR": f"{folder}/cache", "PYTHONUNBUFFERED": "1", **os.environ}
    variables["PATH"] = f"{folder}/bin:{variables['PATH']}:/usr/local/cuda/bin"
    if (glslang := folder / "bin/glslangValidator").exists():
        variables["SAREK_GLSLANG"] = variables["SAREK_TEST_GLSLANG"] = str(glslang)
    # Containers often have NVIDIA's OpenCL without the file that names it.
    if not any(Path("/etc/OpenCL/vendors").glob("nv*.icd")):
        (folder / "icd").mkdir(exist_ok=True)
        (folder / "icd/nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        variables.setdefault("OCL_ICD_VENDORS", f"{folder}/icd")
    # NCCL and cuBLAS may be there only as PyTorch's dependencies.
    nvidia = importlib.util.find_spec("nvidia")
    packages = (nvidia and nvidia.submodule_search_locations) or []
    libraries = [f"{path}/{name}/lib" for path in packages for name in ("nccl", "cu13")]
    given = variables.get("LD_LIBRARY_PATH")
    variables["LD_LIBRARY_PATH"] = ":".join([given, *libraries] if given else libraries)
    return variables


def run_program(command: list[str], variables: dict[str, str], deadline: float) -> tuple[str, str]:
    """Gives its verdict and its output."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            command, env=variables, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status = child.wait(deadline - time.monotonic())
            verdict = f"FAILED with status {status}" if status else "ok"
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            verdict = "FAILED to end in time"
        output.seek(0)
        return verdict, output.read().decode(errors="replace")


def run_suite(suite: Suite, filters: list[str], jobs: int) -> tuple[str, str]:
    """Gives its verdict and its output, with the failures last."""
    outcomes = suite.run(filters, jobs)
    counts = ", ".join(f"{n} {kind}" for kind, n in Counter(o.verdict for o in outcomes).items())
    is_good = bool(outcomes) and not any(each.is_bad for each in outcomes)
    lines = [
        f"{each.verdict} {each.test} ({each.seconds:.1f} s) {each.output.strip()}"
        for each in sorted(outcomes, key=lambda each: (each.is_bad, bool(each.output.strip())))
    ]
    return f"{'ok' if is_good else 'FAILED'}: {counts or 'no tests'}", "\n".join(lines)


def parse(text: str) -> list[tuple[str, str, list[str]]]:
    """A name, a device and words, for each device of a step."""
    head, _, words = text.partition("=")
    name, _, devices = head.partition("@")
    if name not in STEPS:
        raise argparse.ArgumentTypeError(f"the steps are: {' '.join(STEPS)}")
    if not (ROOT / f".carry/{STEPS[name].part}.tar.xz").exists():
        raise argparse.ArgumentTypeError(f"{name} needs `scripts/gpu/pack {STEPS[name].part}`")
    given = words.split(",") if words else []
    return [(name, device, given) for device in (devices or STEPS[name].device).split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Steps: {' '.join(STEPS)}")
    parser.add_argument("steps", nargs="+", type=parse, metavar="STEP")
    parser.add_argument("--log", type=Path, default=Path("gpu.log"), help="gets all the output")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes for a suite")
    parser.add_argument("--seconds", type=float, default=300, help="the limit for a step")
    parser.add_argument("--patience", type=float, default=60, help="the limit for a test")
    given = parser.parse_args()
    verdicts = []
    with tempfile.TemporaryDirectory() as folder, given.log.open("a") as log:
        os.chdir(ROOT)
        common = unpack(Path(folder))
        for name, device, words in (each for step in given.steps for each in step):
            step, start = STEPS[name], time.monotonic()
            variables = {**step.variables, **common, "SAREK_DEVICE": device}
            deadline = start + given.seconds
            if step.command:
                command = ["bash", "-c", f'{step.command.format(folder)} "$@"', name, *words]
                verdict, output = run_program(command, variables, deadline)
            else:
                suite = Suite(step.part, step.options.split(), variables, given.patience, deadline)
                verdict, output = run_suite(suite, words, given.jobs)
            line = f"== {name} on {device}, {time.monotonic() - start:.0f} s: {verdict}"
            print(line, output, sep="\n", file=log, flush=True)
            is_quiet = verdict.startswith("ok:")
            print(line if is_quiet else f"{output[-EXCERPT:]}\n{line}", flush=True)
            verdicts.append((verdict.startswith("ok"), line))
    print("", *(line for _, line in verdicts), sep="\n")
    return 0 if all(is_good for is_good, _ in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
