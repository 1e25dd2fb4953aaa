"""Writing files so that a failure never leaves half of one, or harms the one before."""

import os
import secrets
import shutil
from pathlib import Path

from neurogrow.errors import OutputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8) in one step, keeping its permissions and links."""
    data = content.encode() if isinstance(content, str) else content
    given = Path(path)
    target = given.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        if given.exists() and not given.is_file():  # a device or a pipe must not be renamed over
            given.write_bytes(data)
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error
