import sys

from rorqual.cli import main

sys.exit(main())
