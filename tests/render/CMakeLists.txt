include(../support/narrower_isas.cmake)

kiln_tests(kiln_render kiln_job kiln_plan)
kiln_test_narrower_isas()
if(TARGET OpenImageDenoise)
  set_source_files_properties(frame_test.cpp PROPERTIES COMPILE_DEFINITIONS KILN_FOUND_DENOISER)
endif()
