"""Run the named benchmarks, or all of them, each in a process of its own."""

import importlib
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import publish


def main(names: list[str]) -> None:
    if len(names) == 1:
        for table in importlib.import_module(f"benchmarks.{names[0]}").run():
            print(f"\n{table.key}\n{table.markdown()}", flush=True)
            publish(table)
        return
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    for name in names or [file.stem for file in files if "\ndef run(" in file.read_text("utf-8")]:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
