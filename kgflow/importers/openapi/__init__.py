"""Swagger 2.0 and OpenAPI 3.0 to 3.2."""

import re
from pathlib import Path

from kgflow.errors import InputError
from kgflow.importers.conversion import Conversion, Options
from kgflow.importers.openapi.actions import Actions
from kgflow.importers.openapi.credentials import Credentials
from kgflow.importers.openapi.operations import Operations
from kgflow.importers.openapi.parts import Files
from kgflow.importers.openapi.services import base_url, service
from kgflow.importers.openapi.unstated import with_implied_lists
from kgflow.importers.openapi.variants import Forms
from kgflow.importers.turtle import Draft


def convert(path: Path, text: str, options: Options) -> Conversion:
    files = Files(path, text)
    root = files.root
    if not any(key in root for key in ("openapi", "swagger", "paths")):
        raise InputError(
            f'{path}: it has no "openapi" or "swagger" line, and is not RDF. '
            "Give the API's main document, in OpenAPI, FnO or Hydra."
        )
    title = re.sub(
        r"(?i)(\b(web |rest |http |open)?api\b| [-|(]).*", "", root["info"]["title"].text
    )
    name = options.service_name(title, path)
    draft = Draft(options.namespace_for(name))
    url = base_url(root, root["servers"])
    operations = Operations(root)
    found = list(with_implied_lists(operations.found, operations.schemas))
    credentials = Credentials(root, found)
    main = draft.say(draft.name(name), service(root, options.base_url or url, credentials))
    actions = Actions(found, draft, credentials, Forms(root, operations.schemas))
    for operation in found:
        own = base_url(root, operation.servers) if operation.servers else url
        other = draft.name(f"{name}_{own.rpartition('//')[2]}", own) if own != url else None
        actions.add(operation, draft.say(other, service(root, own, credentials)) if other else main)
    actions.finish()
    return Conversion(draft.turtle(), len(found), operations.skipped, tuple(files.problems))
