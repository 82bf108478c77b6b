"""`python -m pytest_fairclean`, for where the `fairclean` command is not on the path."""

from .command.main import main

raise SystemExit(main())
