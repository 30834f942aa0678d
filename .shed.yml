owner: nanotext
categories:
  - Genome annotation
  - Metagenomics
description: Taxonomy, culture media, growth temperature and traits of prokaryotes from their genomes
long_description: |
  nanotext-core finds the Pfam domains of bacterial and archaeal genomes, turns each genome into a vector, and
  predicts its GTDB lineage, culture media, growth temperature and phenotypic traits. It works on incomplete
  metagenome-assembled genomes, and comes with a profile library and a trained model.
homepage_url: &home https://example.org/nanotext/nanotext-core
remote_repository_url: *home
type: unrestricted
repositories:
  nanotext:
    include:
      - {source: tools/*.xml*, strip_components: 1}
      - {source: tools/tool-data/*, strip_components: 1}
      - test-data/*
    exclude:
      - tools/data_manager_conf.xml
      - tools/nanotext_data_manager.xml
  data_manager_nanotext:
    description: Installs Pfam libraries and models for the nanotext tools
    categories:
      - Data Managers
    include:
      - strip_components: 1
        source:
          - tools/data_manager_conf.xml
          - tools/macros.xml
          - tools/nanotext_data_manager.xml
          - tools/register.py
          - tools/tool_data_table_conf.xml.*
          - tools/tool-data/*
      - test-data/nanotext_*.loc
      - test-data/profiles.hmm
      - test-data/tiny_*.h5
suite:
  name: suite_nanotext
  description: The nanotext tools and their data manager
  long_description: Everything needed to predict taxonomy, media, temperature and traits from prokaryotic genomes.
