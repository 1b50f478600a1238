"""The trainer of each task."""

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.kinds import AnyMember
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.settings.data import Task
from bitquorum.settings.resolved import ResolvedDesign
from bitquorum.train.tasks.classification import ClassificationTrainer
from bitquorum.train.tasks.novelty import NoveltyTrainer
from bitquorum.train.tasks.regression import RegressionTrainer
from bitquorum.train.tasks.task import TaskTrainer

TASKS: dict[Task, TaskTrainer] = {
    "classify": ClassificationTrainer(),
    "regress": RegressionTrainer(),
    "novelty": NoveltyTrainer(),
}


def ensemble_of(design: ResolvedDesign, members: tuple[AnyMember, ...]) -> Ensemble:
    """Put members together with the design's voter, as it is before calibration."""
    passes, length, first = design.ensemble.passes, design.stream.length, members[0]
    voter = TASKS[design.data.task].voter(
        design, ScoreFormat(passes, len(members), first.outputs, first.top_count, length, ())
    )
    return Ensemble(members=members, passes=passes, length=length, voter=voter, backpressure=design.fpga.backpressure)
