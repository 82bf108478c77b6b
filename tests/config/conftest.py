import sys

import pytest


@pytest.fixture(autouse=True)
def _forget_the_teams_modules(tmp_path_factory):
    yield
    top = str(tmp_path_factory.getbasetemp())
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(top):
            del sys.modules[name]
