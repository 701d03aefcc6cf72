include(../support/narrower_isas.cmake)

find_package(ZLIB REQUIRED)

kiln_tests(kiln_job kiln_farm_support kiln_scene_support OpenEXR::OpenEXR PkgConfig::image_codecs
           PkgConfig::little_cms ZLIB::ZLIB)
kiln_test_narrower_isas()
