import atexit
import os
import shutil
import tempfile

from tests.prepare import TOKENIZER_DIR

# Never the developer's own data folder, keys or server settings.
for name in list(os.environ):
    if name.startswith(("PLOTHOLE_", "OPENAI_", "ANTHROPIC_", "TIKTOKEN_")):
        del os.environ[name]
os.environ["PLOTHOLE_HOME"] = tempfile.mkdtemp(prefix="plothole-test-")
os.environ["PLOTHOLE_TOKENIZER_DIR"] = str(TOKENIZER_DIR)
atexit.register(shutil.rmtree, os.environ["PLOTHOLE_HOME"], ignore_errors=True)

from plothole.settings import *  # noqa: E402, F403
from plothole.settings import DATABASES, HOME  # noqa: E402

WHITENOISE_AUTOREFRESH = True  # or every test client would list all the static files anew

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that real server and worker processes can share it with the test.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
