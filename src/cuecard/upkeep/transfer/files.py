"""Tell by its content what a path holds, and import it."""

from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.system import veto
from cuecard.upkeep.transfer import archive_import, context_bank, records, server_memory
from cuecard.upkeep.transfer.archive import MANIFEST
from cuecard.upkeep.transfer.job import Job

_KINDS = "context-bank's JSON, server-memory's JSONL or the folder that `cuecard export` wrote"


def bring(job: Job, path: Path, scope: str) -> None:
    if (path / MANIFEST).is_file() or (path.name == MANIFEST and path.is_file()):
        folder = path if path.is_dir() else path.parent
        veto.check(reads=folder.absolute().rglob("*"))
        return archive_import.restore(job, folder)
    if not path.is_dir():
        return _bring_file(job, path, scope, named=True)
    if not (held := sorted(each for each in path.glob("*.json*") if each.suffix in (".json", ".jsonl"))):
        raise CuecardError(f"{path}: holds nothing to import. Give {_KINDS}.")
    refusals = []
    for each in held:
        try:
            _bring_file(job, each, scope, named=False)
        except CuecardError as error:
            refusals.append(str(error))
    if refusals:
        raise CuecardError("\n".join(refusals))
    return None


def _bring_file(job: Job, path: Path, scope: str, *, named: bool) -> None:
    if not path.is_file():
        raise CuecardError(f"{path}: is not a file or a folder. Give {_KINDS}.")
    veto.check(reads=[path.absolute()])
    found, damaged = records.read(path, job.report)
    if any(server_memory.fits(record) for _, record in found):
        server_memory.bring(job, path, found, scope)
    elif any(context_bank.fits(record) for _, record in found):
        context_bank.bring(job, path, found, any_project=named)
    elif any("sessionId" in record for _, record in found):
        raise CuecardError(f"{path}: is a transcript. In its project, run `cuecard import --transcripts`.")
    elif found or damaged:
        cause = f" (line {damaged[0]} is not JSON)" if damaged else ""
        raise CuecardError(f"{path}: is in no format that cuecard imports{cause}. Give {_KINDS}.")
    else:
        job.report.notices.append(f"{path}: is empty.")
    job.report.damaged(path, damaged)
