# The book that `make docs` builds. The sidebar is its reading order, and lists every page.
project:
  type: website
  # Quarto passes over a README unless it is named.
  render: ["**/*.md", "**/*.ipynb", data/README.md]
  resources: [plotly.min.js, explorer.html, data/LICENSE-fashion-mnist, "nbs/**/*-widget-*.html"]

execute:
  enabled: false

format:
  html:
    theme: [cosmo, offline.scss]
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
      - { text: "Theorem 1, live", href: explorer.html }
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
          - nbs/lessons/your_own_photos.ipynb
      - section: Manual
        contents:
          - docs/platforms.md
          - docs/gpus.md
          - docs/theory.md
          - docs/teaching.md
          - docs/widgets.md
          - docs/attack-lab.md
          - docs/glossary.md
          - docs/run-widgets.md
          - docs/pretrained.md
          - docs/label-issues.md
          - docs/fixing-samples.md
          - docs/training.md
          - docs/methods.md
          - docs/run-format.md
          - docs/experiments.md
          - docs/evaluation.md
          - docs/data.md
          - docs/own-model.md
          - docs/own-method.md
          - docs/own-loop.md
          - docs/results.md
          - docs/performance.md
          - docs/architecture.md
          - docs/contributing.md
          - data/README.md
      - section: The library
        contents:
          - section: Theory
            contents: nbs/library/theory/*.ipynb
          - section: Attacks
            contents: nbs/library/attacks/*.ipynb
          - section: Methods
            contents: nbs/library/methods/*.ipynb
          - section: Training
            contents: nbs/library/training/*.ipynb
          - section: Evaluation
            contents: nbs/library/evaluation/*.ipynb
          - section: Analysing samples
            contents: nbs/library/analysis/*.ipynb
          - section: Models
            contents: nbs/library/models/*.ipynb
          - section: Data
            contents: nbs/library/data/*.ipynb
          - section: Runs
            contents: nbs/library/runs/*.ipynb
          - section: Experiments
            contents: nbs/library/experiments/*.ipynb
          - section: Charts
            contents: nbs/library/plots/*.ipynb
          - section: Output
            contents: nbs/library/display/*.ipynb
          - section: Widgets
            contents: nbs/library/widgets/*.ipynb
          - section: The course
            contents: nbs/library/course/*.ipynb
          - section: The command line
            contents: nbs/library/cli/*.ipynb
          - section: Foundations
            contents: nbs/library/*.ipynb
      - reference.md
