set(MODULE_NAME HippoADTrain)

set(MODULE_PYTHON_SCRIPTS
  ${MODULE_NAME}.py
  )

# The form and the icon are in the top-level Resources/, which is installed beside this module.
slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  WITH_GENERIC_TESTS
  )
