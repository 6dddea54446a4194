# The site that `make docs` builds. nbdev writes nbdev.yml.
project:
  type: website
  render: [index.ipynb, lessons/*.ipynb, reference.qmd]
  pre-render: cp -R ../docs/images .

execute:
  enabled: false

filters: [pictures.lua]

format:
  html:
    theme: cosmo
    toc: true
    code-overflow: wrap
    html-math-method: mathml

website:
  search: true
  page-navigation: true
  sidebar:
    style: docked
    contents:
      - index.ipynb
      - section: Lessons
        contents:
          - lessons/01_adversarial_examples.ipynb
          - lessons/02_theorem_1.ipynb
          - lessons/03_adversarial_training.ipynb
          - lessons/04_daat.ipynb
          - lessons/05_attackable_samples.ipynb
          - lessons/06_not_fooling_yourself.ipynb
      - lessons/guide.ipynb
      - lessons/cifar10_on_a_gpu.ipynb
      - reference.qmd

metadata-files: [nbdev.yml]
