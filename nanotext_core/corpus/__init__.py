"""The training corpus, its data set layout and augmentation."""
