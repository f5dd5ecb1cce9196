import sys

from pixtrack.cli import main

sys.exit(main())
