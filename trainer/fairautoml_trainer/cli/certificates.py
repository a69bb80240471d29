"""Private certificate authorities, trusted beside the public ones by both S3's client and MLflow's."""

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import certifi

from fairautoml_api.errors import invalid_spec


@contextmanager
def trusting(ca_file: Path | None) -> Iterator[None]:
    if ca_file is None:
        yield
        return
    try:
        ssl.create_default_context(cafile=ca_file)
    except OSError:
        message = f"{ca_file} holds no PEM certificate; correct pod.caBundle, or --ca-file."
        raise invalid_spec(message) from None
    # These variables replace the public authorities, which the other server may need.
    with tempfile.NamedTemporaryFile(suffix=".pem") as bundle:
        Path(bundle.name).write_bytes(Path(certifi.where()).read_bytes() + b"\n" + ca_file.read_bytes())
        with patch.dict(os.environ, AWS_CA_BUNDLE=bundle.name, REQUESTS_CA_BUNDLE=bundle.name):
            yield
