"""The entry point: `uvicorn app.main:app`."""

import logging
import sys

from app.factory import create_app
from reelkin.base.errors import InputError
from reelkin.base.settings import load_settings

_STARTUP_FAILURE = 3  # uvicorn does not restart a worker that exits with this

logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
logging.getLogger("app").setLevel(logging.INFO)

try:
    app = create_app(load_settings())
except InputError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(_STARTUP_FAILURE)
