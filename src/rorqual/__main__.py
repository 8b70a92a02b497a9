"""The program. It asks about the system before it imports anything that needs one."""

import gc
import os
import sys


def main() -> int:
    if os.name != "posix":
        print("rorqual: this needs a POSIX system such as Linux or macOS; on Windows, run it in WSL.", file=sys.stderr)
        return 3
    try:
        from rorqual import cli  # noqa: PLC0415
    except KeyboardInterrupt:
        return 130
    code = cli.main()
    gc.freeze()  # Or the exit would search all objects for garbage.
    return code


if __name__ == "__main__":
    sys.exit(main())
