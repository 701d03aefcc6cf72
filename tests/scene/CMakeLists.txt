kiln_tests(kiln_scene_support meshoptimizer::meshoptimizer ${DRACO_LIBRARY})
