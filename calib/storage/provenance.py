"""What every Parquet file says about where it came from."""

import json
import platform
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path

from calib.errors import InputError

FORMAT_VERSION = 1
_LIBRARIES = ("cvcalib", "numba", "numpy", "scipy", "pyarrow", "scikit-learn")


@cache
def versions() -> dict[str, str]:
    installed = {name: found.version for name in _LIBRARIES for found in distributions(name=name)}
    return {"python": platform.python_version(), **installed}


@lru_cache(maxsize=1)
def provenance(study_text: str) -> dict[str, str]:
    return {
        "format_version": str(FORMAT_VERSION),
        "study": study_text,
        "seed": str(json.loads(study_text)["seed"]),
        "versions": json.dumps(versions()),
    }


def check_format(path: Path, metadata: dict[bytes, bytes] | None) -> None:
    found = (metadata or {}).get(b"format_version", b"").decode(errors="replace")
    if not found:
        raise InputError(f"{path} was not written by calib: it carries no format version")
    if found != str(FORMAT_VERSION):
        raise InputError(f"{path} has format version {found}, and this calib reads {FORMAT_VERSION}; upgrade cvcalib")
