"""One scope's night: the stages of `dream run`, each as a task."""

from prefect import task

from consolidation.orchestration.summary import Result
from consolidation.orchestration.tasks import PRIVATE, stage_task
from consolidation.orchestration.visits import Visit, staying


@task(task_run_name="night: {visit.scope.label}", **PRIVATE)
def night(visit: Visit) -> Result:
    """Hold the scope, and run ingest, learn, check, merge, repair, facts, wiki and promote."""
    with staying(visit) as stay:
        for stage in stay.stages():
            stage_task(stage)(stay)
        return stay.finish()
