# The book that `make docs` builds. The sidebar is its reading order, and lists every page.
project:
  type: website
  resources: [plotly.min.js, "nbs/**/*-widget-*.html"]

execute:
  enabled: false

format:
  html:
    theme: cosmo
    css: style.css
    toc: true
    code-overflow: wrap
    tbl-colwidths: false
    html-math-method: mathml
    grid: { sidebar-width: 270px, body-width: 1040px, margin-width: 170px }

website:
  title: daat-toolkit
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - index.md
      - nbs/index.ipynb
      - section: Lessons
        contents:
          - nbs/lessons/01_adversarial_examples.ipynb
          - nbs/lessons/02_theorem_1.ipynb
          - nbs/lessons/03_adversarial_training.ipynb
          - nbs/lessons/04_daat.ipynb
          - nbs/lessons/05_attackable_samples.ipynb
          - nbs/lessons/06_not_fooling_yourself.ipynb
          - nbs/lessons/guide.ipynb
          - nbs/lessons/cifar10_on_a_gpu.ipynb
          - nbs/lessons/from_idea_to_table.ipynb
      - section: Manual
        contents:
          - docs/platforms.md
          - docs/methods.md
          - docs/training.md
          - docs/theory.md
          - docs/evaluation.md
          - docs/results.md
          - docs/experiments.md
          - docs/data.md
          - docs/own-model.md
          - docs/own-method.md
          - docs/own-loop.md
          - docs/widgets.md
          - docs/run-widgets.md
          - docs/fixing-samples.md
          - docs/label-issues.md
          - docs/teaching.md
          - docs/run-format.md
          - docs/performance.md
          - docs/doctor.md
          - docs/gpus.md
          - docs/glossary.md
          - docs/architecture.md
          - docs/contributing.md
          - data/README.md
      - section: The library
        contents:
          - section: Theory
            contents:
              - nbs/library/theory/gaussian.ipynb
              - nbs/library/theory/sampling.ipynb
              - nbs/library/theory/robust.ipynb
              - nbs/library/theory/logistic.ipynb
              - nbs/library/theory/frontier.ipynb
              - nbs/library/theory/overlap.ipynb
              - nbs/library/theory/plane.ipynb
              - nbs/library/theory/inputs.ipynb
          - section: Attacks
            contents:
              - nbs/library/attacks/balls.ipynb
              - nbs/library/attacks/losses.ipynb
              - nbs/library/attacks/engine.ipynb
              - nbs/library/attacks/iterates.ipynb
              - nbs/library/attacks/batch_sizes.ipynb
              - nbs/library/attacks/standard.ipynb
              - nbs/library/attacks/inputs.ipynb
              - nbs/library/attacks/noise.ipynb
          - section: Methods
            contents:
              - nbs/library/rules.ipynb
              - nbs/library/methods/base.ipynb
              - nbs/library/methods/context.ipynb
              - nbs/library/methods/worked_example.ipynb
              - nbs/library/methods/calibrators.ipynb
              - nbs/library/methods/daat.ipynb
              - nbs/library/methods/trades.ipynb
              - nbs/library/methods/mart.ipynb
              - nbs/library/methods/fat.ipynb
              - nbs/library/methods/iaat.ipynb
              - nbs/library/methods/cure.ipynb
              - nbs/library/methods/dnr.ipynb
              - nbs/library/methods/hat.ipynb
              - nbs/library/methods/mma.ipynb
              - nbs/library/methods/catalogue.ipynb
              - nbs/library/methods/model_in_training.ipynb
              - nbs/library/methods/borrowed_model.ipynb
              - nbs/library/recipes.ipynb
          - section: Training
            contents:
              - nbs/library/training/learner.ipynb
              - nbs/library/training/descent.ipynb
              - nbs/library/training/loss_scale.ipynb
              - nbs/library/training/epochs.ipynb
              - nbs/library/training/trainer.ipynb
              - nbs/library/training/validation.ipynb
              - nbs/library/training/prepare.ipynb
              - nbs/library/training/model_checks.ipynb
              - nbs/library/training/train_and_resume.ipynb
              - nbs/library/training/averaging.ipynb
              - nbs/library/training/background.ipynb
              - nbs/library/training/turns.ipynb
              - nbs/library/training/describe.ipynb
              - nbs/library/training/live_charts.ipynb
              - nbs/library/training/progress_bar.ipynb
              - nbs/library/training/observers.ipynb
              - nbs/library/training/interruptions.ipynb
              - nbs/library/training/optimizer_state.ipynb
              - nbs/library/training/sample_indices.ipynb
              - nbs/library/training/own_loop_run.ipynb
              - nbs/library/training/own_loop.ipynb
              - nbs/library/training/tensorboard.ipynb
              - nbs/library/training/training_on.ipynb
              - nbs/library/training/warm_start.ipynb
              - nbs/library/training/weight_perturbation.ipynb
          - section: Evaluation
            contents:
              - nbs/library/evaluation/attacked_model.ipynb
              - nbs/library/evaluation/suite.ipynb
              - nbs/library/evaluation/cascade.ipynb
              - nbs/library/evaluation/autoattack.ipynb
              - nbs/library/evaluation/core.ipynb
              - nbs/library/evaluation/report.ipynb
              - nbs/library/evaluation/trust.ipynb
              - nbs/library/evaluation/masking.ipynb
              - nbs/library/evaluation/minimal.ipynb
          - section: Samples
            contents:
              - nbs/library/samples/kinds.ipynb
              - nbs/library/samples/ranking.ipynb
              - nbs/library/samples/appearance.ipynb
              - nbs/library/samples/looks_by_group.ipynb
              - nbs/library/samples/close_up.ipynb
              - nbs/library/samples/lineup.ipynb
              - nbs/library/samples/climb.ipynb
              - nbs/library/samples/projection.ipynb
              - nbs/library/samples/duplicates.ipynb
              - nbs/library/samples/edit_log.ipynb
              - nbs/library/samples/leave_one_out.ipynb
              - nbs/library/samples/survey.ipynb
              - nbs/library/samples/listing.ipynb
              - nbs/library/samples/patches.ipynb
              - nbs/library/samples/selection.ipynb
              - nbs/library/samples/radius_history.ipynb
              - nbs/library/samples/regions.ipynb
              - nbs/library/samples/thumbnails.ipynb
              - nbs/library/samples/wrong_labels.ipynb
          - section: Models
            contents:
              - nbs/library/models/classifier.ipynb
              - nbs/library/models/networks.ipynb
              - nbs/library/models/catalogue.ipynb
              - nbs/library/models/adapter.ipynb
              - nbs/library/models/inference.ipynb
              - nbs/library/models/recurrent.ipynb
              - nbs/library/models/checks.ipynb
              - nbs/library/models/heads.ipynb
          - section: The fast path
            contents:
              - nbs/library/models/fast/frozen.ipynb
              - nbs/library/models/fast/stand_in.ipynb
              - nbs/library/models/fast/tracing.ipynb
              - nbs/library/models/fast/layers.ipynb
              - nbs/library/models/fast/sequential.ipynb
              - nbs/library/models/fast/layouts.ipynb
              - nbs/library/models/fast/strided.ipynb
              - nbs/library/models/fast/winograd.ipynb
          - section: Data
            contents:
              - nbs/library/data/split.ipynb
              - nbs/library/data/dataset.ipynb
              - nbs/library/data/load.ipynb
              - nbs/library/data/sources.ipynb
              - nbs/library/data/raw_split.ipynb
              - nbs/library/data/labels.ipynb
              - nbs/library/data/matching.ipynb
              - nbs/library/data/limits.ipynb
              - nbs/library/data/mapped.ipynb
              - nbs/library/data/picked_rows.ipynb
              - nbs/library/data/cache.ipynb
              - nbs/library/data/cached_files.ipynb
              - nbs/library/data/streaming.ipynb
              - nbs/library/data/arrays.ipynb
              - nbs/library/data/augment.ipynb
              - nbs/library/data/sampling.ipynb
              - nbs/library/data/image_files.ipynb
              - nbs/library/data/class_folders.ipynb
              - nbs/library/data/csv_rows.ipynb
              - nbs/library/data/transfer.ipynb
              - nbs/library/data/downloads.ipynb
              - nbs/library/data/edits.ipynb
              - nbs/library/data/label_tables.ipynb
              - nbs/library/data/pictures.ipynb
              - nbs/library/data/folders.ipynb
              - nbs/library/data/in_memory.ipynb
              - nbs/library/data/for_model.ipynb
              - nbs/library/data/npz.ipynb
              - nbs/library/data/one_picture.ipynb
              - nbs/library/data/own_augmentation.ipynb
              - nbs/library/data/pixel_tables.ipynb
              - nbs/library/data/preview.ipynb
              - nbs/library/data/saved_sources.ipynb
              - nbs/library/data/recognition.ipynb
              - nbs/library/data/toys.ipynb
          - section: Runs
            contents:
              - nbs/library/runs/checkpoint.ipynb
              - nbs/library/runs/history.ipynb
              - nbs/library/runs/run.ipynb
              - nbs/library/runs/record.ipynb
              - nbs/library/runs/layout.ipynb
              - nbs/library/runs/own_code.ipynb
              - nbs/library/runs/digests.ipynb
              - nbs/library/runs/sameness.ipynb
              - nbs/library/runs/contents.ipynb
              - nbs/library/runs/example_models.ipynb
              - nbs/library/runs/packing.ipynb
              - nbs/library/runs/tensor_files.ipynb
              - nbs/library/runs/large_tensor_files.ipynb
              - nbs/library/runs/exporting.ipynb
              - nbs/library/runs/reading.ipynb
              - nbs/library/runs/replacing.ipynb
              - nbs/library/runs/writing.ipynb
              - nbs/library/runs/folder.ipynb
              - nbs/library/runs/html_page.ipynb
              - nbs/library/runs/summary.ipynb
          - section: Experiments
            contents:
              - nbs/library/experiments/comparison.ipynb
              - nbs/library/experiments/scoring.ipynb
              - nbs/library/experiments/controls.ipynb
              - nbs/library/experiments/compare.ipynb
              - nbs/library/experiments/pages.ipynb
              - nbs/library/experiments/paper.ipynb
              - nbs/library/experiments/plans.ipynb
              - nbs/library/experiments/reproduce.ipynb
              - nbs/library/experiments/side_by_side.ipynb
          - section: Values
            contents:
              - nbs/library/values/bins.ipynb
              - nbs/library/values/counts.ipynb
              - nbs/library/values/norms.ipynb
              - nbs/library/values/radius.ipynb
              - nbs/library/values/curves.ipynb
              - nbs/library/values/schedules.ipynb
              - nbs/library/values/seeds.ipynb
              - nbs/library/values/settings.ipynb
              - nbs/library/values/study.ipynb
          - section: Files
            contents:
              - nbs/library/files/held.ipynb
              - nbs/library/files/whole.ipynb
              - nbs/library/files/locks.ipynb
          - section: Runtime
            contents:
              - nbs/library/runtime/abilities.ipynb
              - nbs/library/runtime/bundled.ipynb
              - nbs/library/runtime/cache_folders.ipynb
              - nbs/library/runtime/free_memory.ipynb
              - nbs/library/runtime/cudnn.ipynb
              - nbs/library/runtime/devices.ipynb
              - nbs/library/runtime/generators.ipynb
              - nbs/library/runtime/kernel.ipynb
              - nbs/library/runtime/moved_names.ipynb
              - nbs/library/runtime/optimizers.ipynb
              - nbs/library/runtime/out_of_memory.ipynb
              - nbs/library/runtime/precision.ipynb
              - nbs/library/runtime/processes.ipynb
          - section: Plots
            contents:
              - nbs/library/plots/style.ipynb
              - nbs/library/plots/axes.ipynb
              - nbs/library/plots/accuracy.ipynb
              - nbs/library/plots/attack_steps.ipynb
              - nbs/library/plots/shapes.ipynb
              - nbs/library/plots/boundaries.ipynb
              - nbs/library/plots/theorem.ipynb
              - nbs/library/plots/clouds.ipynb
              - nbs/library/plots/comparison.ipynb
              - nbs/library/plots/confusion.ipynb
              - nbs/library/plots/histograms.ipynb
              - nbs/library/plots/maps.ipynb
              - nbs/library/plots/mosaic.ipynb
              - nbs/library/plots/regions.ipynb
              - nbs/library/plots/robustness.ipynb
              - nbs/library/plots/samples.ipynb
              - nbs/library/plots/saving.ipynb
              - nbs/library/plots/trajectories.ipynb
          - section: Display
            contents:
              - nbs/library/display/fonts.ipynb
              - nbs/library/display/front_end.ipynb
              - nbs/library/display/images.ipynb
              - nbs/library/display/tables.ipynb
              - nbs/library/display/markup.ipynb
              - nbs/library/display/plane.ipynb
              - nbs/library/display/progress.ipynb
              - nbs/library/display/svg.ipynb
          - section: Widgets
            contents:
              - nbs/library/widgets/fields.ipynb
              - nbs/library/widgets/scene.ipynb
              - nbs/library/widgets/connection.ipynb
              - nbs/library/widgets/assets.ipynb
              - nbs/library/widgets/shell.ipynb
              - nbs/library/widgets/cards.ipynb
              - nbs/library/widgets/attack_parts.ipynb
              - nbs/library/widgets/attack_settings.ipynb
              - nbs/library/widgets/attack_scene.ipynb
              - nbs/library/widgets/attack_lab.ipynb
              - nbs/library/widgets/playground_scene.ipynb
              - nbs/library/widgets/boundary_playground.ipynb
              - nbs/library/widgets/call_writer.ipynb
              - nbs/library/widgets/gallery_parts.ipynb
              - nbs/library/widgets/map_parts.ipynb
              - nbs/library/widgets/map_scene.ipynb
              - nbs/library/widgets/playground_remarks.ipynb
              - nbs/library/widgets/radius_explorer.ipynb
              - nbs/library/widgets/sample_gallery.ipynb
              - nbs/library/widgets/sample_map.ipynb
              - nbs/library/widgets/theorem_explorer.ipynb
              - nbs/library/widgets/training_choices.ipynb
              - nbs/library/widgets/training_jobs.ipynb
              - nbs/library/widgets/training_scene.ipynb
              - nbs/library/widgets/training_lab.ipynb
          - section: The course's checkers
            contents:
              - nbs/library/course/verdict.ipynb
              - nbs/library/course/attacking.ipynb
              - nbs/library/course/checking.ipynb
              - nbs/library/course/demonstration.ipynb
              - nbs/library/course/gaussians.ipynb
              - nbs/library/course/measuring.ipynb
              - nbs/library/course/pictures.ipynb
              - nbs/library/course/predictions.ipynb
              - nbs/library/course/radius_rules.ipynb
              - nbs/library/course/training.ipynb
          - section: The doctor
            contents:
              - nbs/library/checkup/findings.ipynb
              - nbs/library/checkup/trials.ipynb
              - nbs/library/checkup/cards.ipynb
              - nbs/library/checkup/packages.ipynb
              - nbs/library/checkup/jupyter.ipynb
              - nbs/library/checkup/doctor.ipynb
          - section: The command line
            contents:
              - nbs/library/cli/arguments.ipynb
              - nbs/library/cli/named_code.ipynb
              - nbs/library/cli/commands.ipynb
              - nbs/library/cli/lab.ipynb
              - nbs/library/cli/doctor.ipynb
              - nbs/library/cli/module.ipynb
              - nbs/library/cli/program.ipynb
      - reference.md
