# The Debian package, which scripts/package makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_CONTACT "Kiln maintainers <root@localhost>" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "render farm for scenes and terrain")
set(CPACK_PACKAGE_DESCRIPTION "Kiln path traces scenes and bakes game-ready terrain, in tiles, on one laptop
or on many machines, with the same command and the same result.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)

# dpkg-shlibdeps finds what is linked. Little CMS and GDAL are loaded later, and GDAL's package is named after it.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
get_target_property(gdal_name kiln_gdal_headers KILN_LIBRARY_NAME)
string(REPLACE ".so." "" gdal_package ${gdal_name})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${gdal_package}, liblcms2-2, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "blender (>= 4.2)")

set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
