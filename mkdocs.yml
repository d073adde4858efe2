site_name: kgzoo
site_description: Find which entities of two knowledge graphs are the same thing.
site_dir: build/site
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from another host.
plugins: [search]
markdown_extensions: [tables, fenced_code]
hooks: [docs/fences.py]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - Start:
      - index.md
      - installing.md
  - Tutorials:
      - tables.md
      - jobs.md
      - own-model.md
  - Guides to linking:
      - linking.md
      - clusters.md
      - values.md
      - names.md
      - projects.md
      - matching.md
      - evidence.md
      - matcher.md
  - Guides to the zoo:
      - reproducing.md
      - protocols.md
      - models.md
      - consensus.md
      - pretrained.md
      - serving.md
      - gpu.md
  - Further guides:
      - python.md
      - scale.md
      - troubleshooting.md
  - Reference:
      - commands.md
      - api.md
      - result-types.md
      - formats.md
      - results.md
      - glossary.md
      - changelog.md
  - Each model:
      - models/alinet.md
      - models/bootea.md
      - models/caecgat.md
      - models/datti.md
      - models/dgmc.md
      - models/dual-amn.md
      - models/gcn-align.md
      - models/gmnn.md
      - models/hgcn.md
      - models/hman.md
      - models/iptranse.md
      - models/jape.md
      - models/je.md
      - models/kbat.md
      - models/kecg.md
      - models/lightea.md
      - models/link-prediction.md
      - models/mraea.md
      - models/mugnn.md
      - models/naea.md
      - models/rgcn.md
      - models/rrea.md
      - models/rsn.md
      - models/seu.md
      - models/transe.md
      - models/transedge.md
  - The project:
      - architecture.md
      - contributing.md
      - citing.md
