kiln_tests(kiln_scene_support meshoptimizer::meshoptimizer PkgConfig::model_codecs)
