version: 1.2
workflows:
  - name: main
    subclass: Galaxy
    publish: true
    primaryDescriptorPath: /sample-temperature.ga
    testParameterFiles:
      - /sample-temperature-tests.yml
    authors:
      - name: The nanotext-core project
