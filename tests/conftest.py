import os

import pytest

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
pytest.register_assert_rewrite("checking", "oracle")


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
