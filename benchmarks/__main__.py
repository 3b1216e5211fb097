"""Runs the named benchmarks, or all of them, each in a process of its own. They print Markdown."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
KNOWN = sorted(file.stem for file in HERE.glob("[a-z]*.py") if "\ndef main(" in file.read_text(encoding="utf-8"))

if unknown := set(sys.argv[1:]) - set(KNOWN):
    sys.exit(f"there is no benchmark {min(unknown)!r}; there are {', '.join(KNOWN)}")
failures = 0
for name in sys.argv[1:] or KNOWN:
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-c", f"import benchmarks.{name} as benchmark; benchmark.main()"]
    failures += subprocess.run(command, cwd=HERE.parent).returncode != 0
sys.exit(failures)
