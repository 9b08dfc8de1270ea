"""Starting a study's networks from those of a finished model."""

from dataclasses import dataclass
from pathlib import Path

from HippoADLib.learning.fold_training import save_state
from HippoADLib.learning.model import Model
from HippoADLib.learning.model_file import load_model
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.representations.inputs import check_provenance
from HippoADLib.study.known_people import KnownPeople
from HippoADLib.study.preparation import Preparation


@dataclass(frozen=True, eq=False)
class StartingModel:
    file: ModelFile
    model: Model
    known: KnownPeople

    @classmethod
    def of(cls, file: ModelFile) -> "StartingModel":
        model = load_model(file.path, networks=file.networks)  # with its batch norms unfolded
        return cls(file, model, KnownPeople.of(file.path, model.roster))

    def admitted(self, preparation: Preparation) -> Preparation:
        """Whom it has learned from cannot be tested. Its outlines' source may change."""
        return self.known.refuse_in(preparation).passing(
            lambda scan: check_provenance(self.model.recipe, scan.inputs[0].recipe, any_source=True)
        )

    def weight_files(self, cache: Path) -> tuple[Path, ...]:
        """One for each of its folds."""
        paths = []
        for number, network in enumerate(self.model.ensemble.folds):
            paths.append(cache / f"{self.file.digest[:32]}-{number}.initial")
            save_state(network.state_dict(), paths[-1])
        return tuple(paths)
