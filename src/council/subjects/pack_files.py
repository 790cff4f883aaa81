"""The subjects that come with a pack: its examples and its reference."""

from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from council.errors import InputError, PackError, suggest
from council.packs.spec import Pack
from council.settings import MAX_SUBJECT_CHARACTERS
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.subject import Subject


def checked_subjects(pack: Pack, file: Path, besides: str | None = None) -> list[Subject]:
    """The subjects of one of the pack's files, once they have passed its own data checks.

    Each key must be a field, or start with `besides`. An inherited file was written for other
    fields and checks, so it is taken as it is.
    """
    try:
        with ExitStack() as stack:
            dataset = Dataset(file, pack, ReadOptions(), stack)
            subjects = list(dataset.subjects(datetime.now(UTC)))
    except InputError as error:
        raise PackError(str(error)) from None
    if file.parent != pack.folder:
        return subjects
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    mistakes = [
        f"{place}: Unknown field {key!r}. {suggest(key, pack.fields)}"
        for key, place in dataset.columns_left.items()
        if not (besides and key.startswith(besides))
    ]
    mistakes += find_rejections(subjects, pack, MAX_SUBJECT_CHARACTERS).values()
    if mistakes:
        raise PackError("\n".join(f"{file}: {mistake}" for mistake in mistakes))
    return subjects
