import os

import pytest

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
pytest.register_assert_rewrite("checking", "oracle")
