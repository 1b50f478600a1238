"""The trainer of each task."""

from bitquorum.settings.data import Task
from bitquorum.train.tasks.classification import ClassificationTrainer
from bitquorum.train.tasks.regression import RegressionTrainer
from bitquorum.train.tasks.task import TaskTrainer

TASKS: dict[Task, TaskTrainer] = {"classify": ClassificationTrainer(), "regress": RegressionTrainer()}
