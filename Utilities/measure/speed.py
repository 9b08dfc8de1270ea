"""Wall time and peak memory of each command from a cold start, beside a peer's if one is given.

Usage: python -m Utilities.measure.speed DATA [PEER COMMAND...]

The peer's command gets the scans as further arguments. It works on copies, since it may write
beside them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from HippoADLib import resources

REPEATS = 3


def run_once(command: list[str], scans: list[Path]) -> tuple[float, float]:
    """Seconds, and the gigabytes of the largest process (on Linux)."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copyfile(scan, Path(folder, scan.name)) for scan in scans]
        started = time.perf_counter()
        with subprocess.Popen(
            [*command, *copies], cwd=folder, stdout=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        return time.perf_counter() - started, usage.ru_maxrss / 2**20


def main(data: Path, peer: list[str]) -> None:
    hippoad = [sys.executable, "-m", "HippoADLib"]
    commands = {name: [*hippoad, name] for name in ("segment", "extract", "predict")}
    if peer:
        commands["peer"] = peer
    for scans in ([resources.SAMPLE_SCAN], sorted(data.glob("manual/*_t1.nii.gz"))):
        for name, command in commands.items():
            seconds, gigabytes = sorted(run_once(command, scans) for _ in range(REPEATS))[
                REPEATS // 2
            ]
            print(f"{name}, {len(scans)} scans: {seconds:.1f} s, {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
