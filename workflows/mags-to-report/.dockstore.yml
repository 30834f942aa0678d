version: 1.2
workflows:
  - name: main
    subclass: Galaxy
    publish: true
    primaryDescriptorPath: /mags-to-report.ga
    testParameterFiles:
      - /mags-to-report-tests.yml
    authors:
      - name: The nanotext-core project
