"""The entry point: `uvicorn app.main:app`."""

import gc
import logging
import sys

from app.factory import create_app
from reelkin.base.errors import InputError
from reelkin.base.settings import load_settings

_STARTUP_FAILURE = 3  # uvicorn does not restart a worker that exits with this
_YOUNG_OBJECTS = 20_000  # more than the requests in flight hold, so that the collector seldom has to walk them

logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
logging.getLogger("app").setLevel(logging.INFO)

try:
    app = create_app(load_settings())
except InputError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(_STARTUP_FAILURE)

gc.set_threshold(_YOUNG_OBJECTS)
gc.freeze()  # the imports, and never a model, which could then not be freed
