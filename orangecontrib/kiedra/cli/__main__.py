import sys

from orangecontrib.kiedra.cli import main

sys.exit(main())
