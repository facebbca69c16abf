# Used only with --sdm conda. The library itself comes from the checkout.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ../../requirements.lock
