cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(HippoAD)

# The three addresses are filled in by whoever publishes the repository.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_CONTRIBUTORS "The HippoAD developers")
set(EXTENSION_DESCRIPTION "Segments the hippocampi in a T1 MRI, scores them for Alzheimer's disease, and shows what the score rests on. For research use.")
set(EXTENSION_DEPENDS PyTorch)

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# Only listed files ship. Testing/test_packaging.py fails when one is missing here.
set(LIBRARY_SCRIPTS
  HippoADLib/__init__.py
  HippoADLib/__main__.py
  HippoADLib/cli/__init__.py
  HippoADLib/cli/arguments.py
  HippoADLib/cli/commands.py
  HippoADLib/cli/main.py
  HippoADLib/cli/printing.py
  HippoADLib/cohort/__init__.py
  HippoADLib/cohort/cohort.py
  HippoADLib/cohort/columns.py
  HippoADLib/cohort/entry.py
  HippoADLib/cohort/exports.py
  HippoADLib/cohort/folders.py
  HippoADLib/cohort/inputs.py
  HippoADLib/cohort/matching.py
  HippoADLib/cohort/outcomes.py
  HippoADLib/cohort/people.py
  HippoADLib/cohort/propensity.py
  HippoADLib/cohort/sheets.py
  HippoADLib/cohort/simulation.py
  HippoADLib/cohort/splits.py
  HippoADLib/cohort/table.py
  HippoADLib/cohort/values.py
  HippoADLib/cohort/visits.py
  HippoADLib/errors.py
  HippoADLib/gui/__init__.py
  HippoADLib/gui/analysis.py
  HippoADLib/gui/case.py
  HippoADLib/gui/colour_tables.py
  HippoADLib/gui/installer.py
  HippoADLib/gui/panel.py
  HippoADLib/gui/scene.py
  HippoADLib/gui/views.py
  HippoADLib/gui/worker.py
  HippoADLib/imaging/__init__.py
  HippoADLib/imaging/atlas.py
  HippoADLib/imaging/bias_field.py
  HippoADLib/imaging/conforming.py
  HippoADLib/imaging/dicom.py
  HippoADLib/imaging/dicom_series.py
  HippoADLib/imaging/formats.py
  HippoADLib/imaging/head_search.py
  HippoADLib/imaging/image.py
  HippoADLib/imaging/least_squares.py
  HippoADLib/imaging/nrrd_files.py
  HippoADLib/imaging/preprocessing.py
  HippoADLib/imaging/reading.py
  HippoADLib/imaging/registration.py
  HippoADLib/imaging/resampling.py
  HippoADLib/imaging/template.py
  HippoADLib/imaging/writing.py
  HippoADLib/learning/__init__.py
  HippoADLib/learning/augmentation.py
  HippoADLib/learning/bootstrap.py
  HippoADLib/learning/calibration.py
  HippoADLib/learning/cross_validation.py
  HippoADLib/learning/curves.py
  HippoADLib/learning/devices.py
  HippoADLib/learning/fold_training.py
  HippoADLib/learning/model.py
  HippoADLib/learning/model_file.py
  HippoADLib/learning/performance.py
  HippoADLib/learning/presets.py
  HippoADLib/learning/pretraining.py
  HippoADLib/learning/roster.py
  HippoADLib/learning/saliency.py
  HippoADLib/learning/saliency_maps.py
  HippoADLib/learning/samples.py
  HippoADLib/learning/survival.py
  HippoADLib/learning/tasks.py
  HippoADLib/learning/trainer.py
  HippoADLib/networks/__init__.py
  HippoADLib/networks/architecture.py
  HippoADLib/networks/base.py
  HippoADLib/networks/catalogue.py
  HippoADLib/networks/convnet.py
  HippoADLib/networks/layers.py
  HippoADLib/networks/point_groups.py
  HippoADLib/networks/pointnet.py
  HippoADLib/networks/resnet.py
  HippoADLib/networks/spiralnet.py
  HippoADLib/networks/unet.py
  HippoADLib/quality/__init__.py
  HippoADLib/quality/check.py
  HippoADLib/quality/outline_checks.py
  HippoADLib/quality/region_checks.py
  HippoADLib/quality/scan_checks.py
  HippoADLib/reports/__init__.py
  HippoADLib/reports/pages.py
  HippoADLib/reports/picture.py
  HippoADLib/reports/plots.py
  HippoADLib/reports/saliency_picture.py
  HippoADLib/representations/__init__.py
  HippoADLib/representations/boxes.py
  HippoADLib/representations/catalogue.py
  HippoADLib/representations/narrowing.py
  HippoADLib/representations/recipe.py
  HippoADLib/representations/scalars.py
  HippoADLib/representations/shapes.py
  HippoADLib/representations/subject.py
  HippoADLib/resources.py
  HippoADLib/results/__init__.py
  HippoADLib/results/card.py
  HippoADLib/results/choices.py
  HippoADLib/results/colours.py
  HippoADLib/results/files.py
  HippoADLib/results/folder.py
  HippoADLib/results/model_header.py
  HippoADLib/results/result.py
  HippoADLib/results/study.py
  HippoADLib/results/summaries.py
  HippoADLib/results/table.py
  HippoADLib/results/wording.py
  HippoADLib/segmentation/__init__.py
  HippoADLib/segmentation/cleaning.py
  HippoADLib/segmentation/first.py
  HippoADLib/segmentation/label_files.py
  HippoADLib/segmentation/label_maps.py
  HippoADLib/segmentation/other_tools.py
  HippoADLib/segmentation/outline.py
  HippoADLib/segmentation/segmenter.py
  HippoADLib/surfaces/__init__.py
  HippoADLib/surfaces/contour.py
  HippoADLib/surfaces/decimation.py
  HippoADLib/surfaces/defects.py
  HippoADLib/surfaces/fitting.py
  HippoADLib/surfaces/measures.py
  HippoADLib/surfaces/mesh.py
  HippoADLib/surfaces/polydata.py
  HippoADLib/surfaces/spirals.py
  HippoADLib/surfaces/subdivision.py
  HippoADLib/surfaces/template_mesh.py
  HippoADLib/workflows/__init__.py
  HippoADLib/workflows/arms.py
  HippoADLib/workflows/batch.py
  HippoADLib/workflows/cards.py
  HippoADLib/workflows/check.py
  HippoADLib/workflows/evaluate.py
  HippoADLib/workflows/explain.py
  HippoADLib/workflows/extract.py
  HippoADLib/workflows/failures.py
  HippoADLib/workflows/fit_mesh.py
  HippoADLib/workflows/folds.py
  HippoADLib/workflows/head_start.py
  HippoADLib/workflows/keys.py
  HippoADLib/workflows/models.py
  HippoADLib/workflows/options.py
  HippoADLib/workflows/output_folder.py
  HippoADLib/workflows/outputs.py
  HippoADLib/workflows/plan.py
  HippoADLib/workflows/predict.py
  HippoADLib/workflows/prepared.py
  HippoADLib/workflows/ready.py
  HippoADLib/workflows/scan_job.py
  HippoADLib/workflows/scoring.py
  HippoADLib/workflows/segment.py
  HippoADLib/workflows/simulate.py
  HippoADLib/workflows/study_files.py
  HippoADLib/workflows/subjects.py
  HippoADLib/workflows/threads.py
  HippoADLib/workflows/train.py
  HippoADLib/workflows/workers.py
  )

set(LIBRARY_RESOURCES
  LICENSE
  NOTICE
  Resources/Icons/HippoAD.png
  Resources/Models/oasis-roi.hippoad
  Resources/Reports/contact_sheet.html
  Resources/Reports/page.html
  Resources/Reports/report.html
  Resources/Reports/study.html
  Resources/Sample/COPYING
  Resources/Sample/colin27_t1.nii.gz
  Resources/Template/COPYING
  Resources/Template/brain_fraction_2mm.nii.gz
  Resources/Template/hippocampus_mesh.safetensors
  Resources/Template/neighbours.nii.gz
  Resources/Template/t1_2mm.nii.gz
  Resources/UI/HippoAD.ui
  Resources/Weights/segmenter.safetensors
  Resources/requirements.txt
  )

slicerMacroBuildScriptedModule(
  NAME HippoADLib
  SCRIPTS ${LIBRARY_SCRIPTS}
  RESOURCES ${LIBRARY_RESOURCES}
  )

add_subdirectory(HippoAD)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
