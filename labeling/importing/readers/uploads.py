"""Lists the files of an import: those that were given, and those in its folders and ZIP archives."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

from django.utils.translation import gettext as _

from labeling.importing.readers import archives
from labeling.names import by_number, cleaned, listed
from scenarios import limits
from scenarios.errors import Fault, InvalidInput, Refusal, TooLarge
from scenarios.files import read_file
from scenarios.shapes import Warnings

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".docx", ".vtt", ".srt")
OTHER_DOCUMENTS = (".doc", ".rtf", ".odt", ".pages", ".pdf")
MEDIA = (".mp3", ".m4a", ".wav", ".mp4", ".mov", ".png", ".jpg", ".jpeg")
# Hidden files, Word's lock files, and what macOS and Windows add to a folder.
SYSTEM_FILE = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX/|(Thumbs\.db|desktop\.ini)$)")


class Upload(NamedTuple):
    # A file in a folder or an archive has its path as its name.
    name: str
    size: int
    read: Callable[[], bytes]

    @classmethod
    def of(cls, name: str, data: bytes) -> "Upload":
        return cls(name, len(data), lambda: data)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def uploads_at(paths: Sequence[Path]) -> Iterator[Upload]:
    names = Counter(path.name for path in set(paths))
    for path in paths:
        if not path.is_dir():
            name = path.name if names[path.name] == 1 else path.resolve().as_posix().lstrip("/")
            yield Upload.of(name, read_file(path))
            continue
        for folder, folders, files in os.walk(path, onerror=_refuse_folder):
            folders[:] = sorted((one for one in folders if not SYSTEM_FILE.search(f"{one}/")), key=by_number)
            for file in (Path(folder, name) for name in sorted(files, key=by_number)):
                if file.is_file():
                    name = f"{path.resolve().name}/{file.relative_to(path).as_posix()}"
                    yield Upload(name, file.stat().st_size, partial(read_file, file))


def _refuse_folder(error: OSError) -> None:
    cause = _("Cannot read %(path)s: %(cause)s.") % {"path": error.filename, "cause": error.strerror}
    raise InvalidInput(cause) from error


def files_in(given: Iterable[Upload], warnings: Warnings) -> list[tuple[str, bytes]]:
    """Returns the name and the content of each file to read. A warning names those that are left out."""
    uploads: list[Upload] = []
    size = 0
    for upload in given:
        _check_total(size := size + (0 if "/" in upload.name else upload.size), limits.FILE_BYTES)
        uploads += _unpacked(upload)
        if len(uploads) > archives.ENTRIES:
            raise archives.too_many_files()
    if len(uploads) == 1 and "/" not in uploads[0].name:
        return [(cleaned(uploads[0].name), uploads[0].read())]
    wanted = _readable([one for one in uploads if not SYSTEM_FILE.search(one.name)], warnings)
    if len(wanted) > limits.FILES_AT_ONCE:
        raise archives.too_many_files()
    _check_total(sum(one.size for one in wanted), limits.FILE_BYTES)
    files = []
    for upload in wanted:
        with faults_prefixed_with(upload.name):
            files.append((cleaned(upload.name), upload.read()))
    _check_total(sum(archives.unpacked_size(data) for _name, data in files), limits.WORKBOOK_BYTES)
    # A file that was given twice is read once.
    return list(dict.fromkeys(files))


def _unpacked(upload: Upload) -> list[Upload]:
    if "/" in upload.name:
        return [upload]
    data = upload.read()
    if (kind := archives.kind_of_zip(data)) is None and upload.suffix == ".zip":
        cause = _("The ZIP file %(name)s is damaged. Make it again.")
        raise InvalidInput(cause % {"name": cleaned(upload.name)}, field="file")
    if kind != "archive":
        return [Upload.of(upload.name, data)]
    archive = ZipFile(io.BytesIO(data))
    found = [
        Upload(
            f"{PurePosixPath(upload.name).stem}/" + archives.name_of(entry).replace("\\", "/"),
            entry.file_size,
            partial(archives.read_entry, archive, entry),
        )
        for entry in archive.infolist()
        if not entry.filename.endswith("/")
    ]
    return sorted(found, key=lambda one: by_number(one.name))


def _readable(uploads: Sequence[Upload], warnings: Warnings) -> list[Upload]:
    """A file that was named directly is tried whatever its suffix, unless that shows another format."""
    wanted, documents, others = [], [], []
    for one in uploads:
        if one.suffix in OTHER_DOCUMENTS:
            documents.append(one.name)
        elif one.suffix in MEDIA or not one.size or ("/" in one.name and one.suffix not in SUFFIXES):
            others.append(one.name)
        else:
            wanted.append(one)
    if documents:
        words = _("These documents were left out: %(names)s. To import them, save them as DOCX.")
        warnings.add(words % {"names": listed(documents)})
    if others:
        words = _("These files were left out, because they are empty or have another format: %(names)s.")
        warnings.add(words % {"names": listed(others)})
    if not wanted:
        cause = _("There is no file that can be imported. The formats are: %(formats)s.")
        raise InvalidInput(cause % {"formats": ", ".join(SUFFIXES)}, field="file")
    return wanted


def _check_total(size: int, limit: int) -> None:
    if size > limit:
        cause = _("Unpacked, the files are larger than %(limit)d MB in all. Import them in several parts.")
        raise TooLarge(cause % {"limit": limit >> 20}, field="file")


@contextmanager
def faults_prefixed_with(file_name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not file_name:
            raise
        causes = [fault.message for fault in refusal.faults] or [refusal.message]
        raise type(refusal).of(
            [Fault("file", f"{cleaned(file_name)}: {cause}") for cause in causes]
        ) from refusal
