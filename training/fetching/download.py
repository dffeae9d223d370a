"""Put public files in a data folder. Nothing reaches the disk before its checksum is right."""

import hashlib
import os
import re
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.training.fetching.sets import PublicFile
from postwarden.training.output import write_whole

_SECONDS_OF_SILENCE = 60
_MIRROR = re.compile(r"https?://([\w-]+(\.[\w-]+)*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?(/[\w.~%+/-]*)?", re.ASCII | re.I)


class FileError(PostwardenError):
    """One file can't be had. The others may."""


def check_mirror(mirror: str) -> None:
    if not _MIRROR.fullmatch(mirror):  # The message doesn't quote it, as it may hold a password.
        raise SettingError("--mirror must be an http:// or https:// address, without a user, a query or spaces")


def fetch(file: PublicFile, folder: Path, mirror: str | None) -> bool:
    """Return whether it had to be downloaded."""
    path = folder / file.path
    if _is_in_place(file, path):
        return False
    address = file.address(mirror)
    content = _download(address, most=file.size + 1)  # A byte over shows that it is too long.
    if not _is_right(file, content):
        fault = "a different checksum" if len(content) == file.size else "the wrong size"
        raise FileError(
            f"{address} sent a file with {fault}, which was not kept: try again, or give a --mirror that has it"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not _is_in_place(file, path):  # Again, as the download took time.
        write_whole(path, content)
    return True


def _is_in_place(file: PublicFile, path: Path) -> bool:
    if not os.path.lexists(path):
        return False
    if path.is_file() and path.stat().st_size == file.size and _is_right(file, path.read_bytes()):
        return True
    raise FileError(f"{path} is not the published file, and was left as it is: move it away to fetch that one")


def _is_right(file: PublicFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == file.sha256


def _download(address: str, most: int) -> bytes:
    try:
        with urlopen(address, timeout=_SECONDS_OF_SILENCE) as response:
            content: bytes = response.read(most)
            return content
    except HTTPError as error:
        error.close()
        raise FileError(f"{address} answered {error.code}: try again later, or give a --mirror that has it") from None
    except URLError as error:
        # Not a FileError, as every other file would wait for the same host.
        raise PostwardenError(f"can't reach {address} ({error.reason}): check the network, or --mirror") from None
    except (OSError, HTTPException) as error:
        raise FileError(f"the download of {address} broke off ({type(error).__name__}): try again") from None
