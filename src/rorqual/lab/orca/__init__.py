"""The ORCA benchmark: a generated Web of Data, and the score of any crawler on it.

Each kind of node has a file. The crawler is run as a command, and nothing outside `lab` is imported.
"""

from rorqual.lab.orca.cloud import Cloud
from rorqual.lab.orca.politeness import Politeness, politeness_of
from rorqual.lab.orca.runner import OrcaResult, run_benchmark
from rorqual.lab.orca.score import Completeness, completeness_of
from rorqual.lab.orca.settings import PRESETS, OrcaSettings, SettingsError, overridden

__all__ = [
    "PRESETS",
    "Cloud",
    "Completeness",
    "OrcaResult",
    "OrcaSettings",
    "Politeness",
    "SettingsError",
    "completeness_of",
    "overridden",
    "politeness_of",
    "run_benchmark",
]
