import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from .release import release_run


@pytest.fixture(scope="package")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        problem = "Chromium is not on PATH"
        (pytest.fail if os.environ.get("FAIRCLEAN_REQUIRE_DATA") else pytest.skip)(problem)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def release(tmp_path_factory):
    return release_run(tmp_path_factory.mktemp("release"))
