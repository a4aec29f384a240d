# Loads the project that ITEMREC_PROJECT names, else the demo in data/.
load_from:
  - python_module:
      module_name: itemrec_assets.definitions
      location_name: itemrec
      working_directory: .
