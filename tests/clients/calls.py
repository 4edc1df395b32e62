"""Every route's example, and then the manual's main calls, through the client that openapi-python-client generates.

`.ci/check-clients` runs this, beside that client and `openapi.json`.
"""

import io
import json
import os
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

from client import AuthenticatedClient, models
from client.types import File

client = AuthenticatedClient(os.environ["REELKIN_URL"], os.environ["REELKIN_API_KEY"], httpx_args={"trust_env": False})


def route(name):
    (file,) = Path("client/api").glob(f"*/{name}.py")
    return import_module(".".join(file.with_suffix("").parts)).sync_detailed


def call(name, /, **arguments):
    response = route(name)(client=client, **arguments)
    assert response.status_code < 300, (name, response.content)
    return response.parsed


for operations in json.loads(Path("openapi.json").read_text())["paths"].values():
    for operation in operations.values():
        name = operation["operationId"]
        arguments = {one["name"]: one["example"] for one in operation.get("parameters", ()) if one["required"]}
        for kind, body in operation.get("requestBody", {}).get("content", {}).items():
            if kind == "application/json":
                hint = get_type_hints(route(name))["body"]
                arguments["body"] = (get_args(hint) or [hint])[0].from_dict(body["example"])
            else:
                arguments["body"] = File(io.BytesIO(body["example"].encode()))
        call(name, **arguments)

where = {"certification": {"in": ["G", "PG"]}, "runtime": {"lte": 100}}
body = models.ListBody(where=models.Where.from_dict(where), fields=["certification"])
for reply in (
    call("recommend_to_user", user="1", where=json.dumps(where), fields=["certification"]),
    call("recommend_to_user_by_body", user="1", body=body),
):
    assert reply.items
    assert all(item.attributes["certification"] in ("G", "PG") for item in reply.items)

page = models.HomeBody.from_dict({"n": 3})
page.rows = [models.RowBody(kind=models.RowBodyKind.FOR_YOU)]
assert [len(row.items) for row in call("show_own_rows", user="1", body=page).rows] == [3]
