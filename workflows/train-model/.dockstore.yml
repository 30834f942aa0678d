version: 1.2
workflows:
  - name: main
    subclass: Galaxy
    publish: true
    primaryDescriptorPath: /train-model.ga
    testParameterFiles:
      - /train-model-tests.yml
    authors:
      - name: The nanotext-core project
