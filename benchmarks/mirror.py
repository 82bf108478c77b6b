"""Time the scratch mirror of a large repository: python -m benchmarks.mirror"""

import contextlib
import tempfile
import time
from pathlib import Path

from pytest_fairclean.scratch.mirror import mirrored


def fill(project: Path) -> None:
    """Write 5,000 source files, 500 MB of data, and as many files again of git and of packages."""
    for top in "src", ".git", ".venv":
        for number in range(5000):
            path = project / top / str(number // 50) / f"{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(4000))
    (project / ".venv" / "pyvenv.cfg").touch()
    for number in range(5):
        (project / f"part{number}.parquet").write_bytes(bytes(100 * 10**6))


def main() -> None:
    with tempfile.TemporaryDirectory() as project, contextlib.chdir(project):
        fill(Path(project))
        for call in "first", "second":
            started, used = time.perf_counter(), time.process_time()
            with mirrored(fill):
                pass
            seconds = time.perf_counter() - started
            print(f"{call} call: {seconds:.2f} s ({time.process_time() - used:.2f} s of processor)")


if __name__ == "__main__":
    main()
