"""One scan's way from its file to its result folder."""

from dataclasses import replace

from HippoADLib.execution.listener import Progress
from HippoADLib.execution.threads import one_blas_thread, one_thread
from HippoADLib.execution.workers import Call
from HippoADLib.pipeline.analysis import analyse
from HippoADLib.pipeline.asked import with_asked
from HippoADLib.pipeline.failures import failed
from HippoADLib.pipeline.planning import ScanJob
from HippoADLib.pipeline.scores import stored_scores
from HippoADLib.pipeline.writing import as_result, write_files
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.folder import changed_files, draft_folder, publish
from HippoADLib.results.result import Result

_OUTLINE_KEYS = ("scan", "code", "reading", "outline")


def run_job(job: ScanJob, progress: Progress, call: Call) -> Result:
    """Never raises, so that one bad scan does not stop a batch."""
    try:
        with one_thread() if job.request.scoring else one_blas_thread():
            return _run(_with_earlier_parts(job), progress, call)
    except Exception as error:
        return failed(job.entry, job.folder.name, error)


def _run(job: ScanJob, progress: Progress, call: Call) -> Result:
    analysis = analyse(job.entry, job.request, job.device, progress, call)
    if job.earlier and "scores" in job.keys and not job.request.scoring and analysis.measurements:
        sides = analysis.examination.accepted().whole
        analysis = replace(analysis, scores=stored_scores(job.folder, job.earlier, sides))
    result = as_result(analysis, job.entry, job.folder.name, job.request, job.keys)
    result = with_asked(result, job)
    if job.standing(result):
        return result
    progress("Writing the result", 0.8)
    with draft_folder(job.folder.parent) as draft:
        write_files(analysis, job.entry, job.request, result, draft)
        return publish(draft, result, job.aside)


def _with_earlier_parts(job: ScanJob) -> ScanJob:
    """What an earlier run made from the same outline is kept, unless this one asks for another."""
    earlier = job.earlier_with_same(*_OUTLINE_KEYS)
    if earlier is None or not job.keys:
        return job
    keys, request = earlier.keys | job.keys, job.request
    if "images" in earlier.keys:
        request = replace(request, save_images=True)
    if earlier.recipe and not request.recipe:
        request = replace(request, recipe=Recipe.from_json(Recipe().as_json() | earlier.recipe))
    lost_maps = any(name.endswith((".vtp", ".nrrd")) for name in changed_files(job.folder, earlier))
    read_person = any(prediction["covariates"] for prediction in earlier.predictions)
    outdated = read_person and keys.get("person") != earlier.keys.get("person")
    if (lost_maps or outdated) and not request.scoring:
        keys.pop("scores", None)
    return replace(job, request=request, keys=keys)
