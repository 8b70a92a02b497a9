"""What each import inside a function saves: the CPU time that it takes once its own file has been imported."""

import argparse
import ast
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
WORTH_IT = 0.5  # Milliseconds.
_TIMED = """
import importlib, time
importlib.import_module({module!r})
began = time.process_time()
{statement}
print(1000 * (time.process_time() - began))
"""


def late_imports(path):
    functions = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef))
    found = (node for each in functions for node in ast.walk(each) if isinstance(node, ast.Import | ast.ImportFrom))
    return sorted(set(map(ast.unparse, found)))


def cost(path, statement):
    module = ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    command = [sys.executable, "-c", _TIMED.format(module=module, statement=statement)]
    runs = [subprocess.run(command, capture_output=True, timeout=60) for _ in range(3)]
    return None if runs[0].returncode else min(float(run.stdout) for run in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=[""], help="such as engine/worker; the default is all")
    for package in parser.parse_args().packages:
        for path in sorted((SOURCE / "rorqual" / package).rglob("*.py")):
            for statement in late_imports(path):
                took = cost(path, statement)
                figure = "not here" if took is None else f"{took:.1f} ms"
                remark = "  <- belongs at the top" if took is not None and took < WORTH_IT else ""
                print(f"{figure:>10}  {path.relative_to(SOURCE / 'rorqual')}: {statement}{remark}")


if __name__ == "__main__":
    main()
